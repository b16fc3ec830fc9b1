extends Control
## Health, ammunition, the score, the kill feed and chat. Tab shows the scoreboard.

## The chat line has opened or closed.
signal typing_changed

const Synth := preload("res://common/synth.gd")
const Teams := preload("../teams.gd")
const FLAG_PLACES: PackedStringArray = ["", "flag taken", "flag dropped"]
const DEEDS: PackedStringArray = ["has taken", "has dropped", "has returned", "has captured"]

@export var client: TickbackClient
@export var rig: TickbackRig

var _is_over: bool = false
var _banner_fade: Tween
var _tick: AudioStream = Synth.sweep(0.05, 1500, 1300)
var _good: AudioStream = Synth.sweep(0.4, 440, 880)
var _bad: AudioStream = Synth.sweep(0.4, 440, 220)


func _ready() -> void:
	client.joined.connect(func() -> void: _is_over = false)
	client.updated.connect(_refresh)
	client.verdict_received.connect(_on_verdict)
	client.player_damaged.connect(_on_damage)
	client.player_died.connect(_on_death)
	client.flag_changed.connect(_on_flag)
	client.match_started.connect(_on_match_started)
	client.match_won.connect(_on_match_won)
	client.match_ended.connect(func(_reason: String, _scores: Dictionary) -> void: _is_over = true)
	client.picked_up.connect(func(_pickup: int) -> void: Synth.play(_good, self))
	client.chat_received.connect(_on_chat)
	client.chat_refused.connect(notify)
	client.team_refused.connect(notify)


func _unhandled_key_input(event: InputEvent) -> void:
	if visible and event.is_pressed() and event.keycode in [KEY_ENTER, KEY_T] and not is_typing():
		get_viewport().set_input_as_handled()
		_set_typing(true)


func is_typing() -> bool:
	return %Say.visible


func notify(text: String) -> void:
	%Chat.add_line([text], [Color.GOLD])


func _refresh() -> void:
	var board: TickbackScoreboard = client.get_scoreboard()
	if board.team_scores.size() == 2:
		%RedScore.text = str(board.team_scores[0])
		%BlueScore.text = str(board.team_scores[1])
	%Scoreboard.visible = _is_over or Input.is_physical_key_pressed(KEY_TAB)
	if %Scoreboard.visible:
		%Scoreboard.fill(board, client.my_id)
	var link: TickbackLink = client.get_link()
	var is_joined: bool = client.status == TickbackConnection.Status.JOINED
	%Link.text = "%d ms" % link.round_trip_ms if link and is_joined else "Reconnecting…"
	if client.scene and client.scene.me:
		%Goal.text = "first to %d" % client.rules.settings["score_limit"]
		_show_me(client.scene.me)
		_show_flags(client.scene.me)


func _show_me(me: TickbackMe) -> void:
	var my_class: Dictionary = client.rules.classes[me.player_class]
	%Sight.spread_degrees = me.spread_degrees if me.health > 0 else -1.0
	%Health.text = "%d  %s" % [me.health, my_class["name"].capitalize()]
	%HealthBar.value = 100.0 * me.health / my_class["health"]
	%ArmourBar.value = me.armour
	var counts: Array = [me.rounds, me.reserve].filter(func(count: int) -> bool: return count >= 0)
	%Ammo.text = "Reloading" if me.reloading else " / ".join(counts)
	var names: PackedStringArray = []
	for weapon: int in rig.get_weapons():
		var text: String = "%d %s" % [names.size() + 1, client.rules.weapons[weapon]["name"]]
		names.append("[ %s ]" % text.to_upper() if weapon == me.weapon else text)
	%Weapons.text = "    ".join(names)


func _show_flags(me: TickbackMe) -> void:
	%Hint.text = "" if me.health > 0 else "You will be back in a moment. B changes your class."
	for entity: TickbackEntity in client.scene.entities:
		if client.rules.entity_kinds[entity.kind] == "flag":
			(%BlueFlag if entity.team else %RedFlag).text = FLAG_PLACES[entity.state[0]]
			if entity.state[0] == 1 and entity.state[1] == client.my_id:
				%Hint.text = "You have the flag. Bring it to yours!"
	if client.killcam_frame:
		%Hint.text = "KILLCAM\nWhat your killer saw"
		%Sight.spread_degrees = 0.0


func _announce(text: String, colour: Color) -> void:
	%Banner.text = text
	%Banner.modulate = colour.lightened(0.3)
	if _banner_fade:
		_banner_fade.kill()
	_banner_fade = create_tween()
	_banner_fade.tween_property(%Banner, "modulate:a", 0.0, 0.5).set_delay(3.5)


func _set_typing(is_open: bool) -> void:
	%Say.clear()
	%Say.visible = is_open
	if is_open:
		%Say.grab_focus()
	typing_changed.emit()


func _say(text: String) -> void:
	if text.strip_edges():
		client.say(text)
	_set_typing(false)


func _on_say_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		%Say.accept_event()
		_set_typing(false)


func _on_verdict(verdict: TickbackVerdict) -> void:
	if verdict.damage > 0 and verdict.player != client.my_id:
		%Sight.mark_hit()
		Synth.play(_tick, self)


func _on_damage(harm: TickbackHarm) -> void:
	if harm.victim == client.my_id:
		%Sight.mark_pain(harm.from)


func _on_death(harm: TickbackHarm) -> void:
	var killer: TickbackPlayer = client.get_player(harm.by)
	var victim: TickbackPlayer = client.get_player(harm.victim)
	var how: String = client.rules.weapons[harm.weapon]["name"] if harm.weapon >= 0 else harm.cause
	if victim:
		var colours: Array = [Teams.colour_of(killer), Color.WHITE, Teams.colour_of(victim)]
		%Kills.add_line([killer.name if killer else "", how, victim.name], colours)


func _on_flag(deed: TickbackClient.FlagDeed, team: int, id: int) -> void:
	var player: TickbackPlayer = client.get_player(id)
	var flag: String = "the %s flag" % Teams.NAMES[team].to_lower()
	var text: String = "The %s flag is back" % Teams.NAMES[team].to_lower()
	_announce(
		"%s %s %s" % [player.name, DEEDS[deed], flag] if player else text, Teams.COLOURS[team]
	)
	var me: TickbackPlayer = client.get_player(client.my_id)
	var is_lost: bool = deed in [TickbackClient.FlagDeed.TAKEN, TickbackClient.FlagDeed.CAPTURED]
	Synth.play(_bad if me and (me.team == team) == is_lost else _good, self)


func _on_match_started(_id: String) -> void:
	_is_over = false
	var me: TickbackPlayer = client.get_player(client.my_id)
	if me:
		var names: Array = [Teams.NAMES[me.team], Teams.NAMES[1 - me.team].to_lower()]
		_announce("You are %s. Take the %s flag!" % names, Teams.colour_of(me))


func _on_match_won(team: int, _player: int) -> void:
	_announce("%s wins!" % Teams.NAMES[team], Teams.COLOURS[team])


func _on_chat(chat: TickbackChat) -> void:
	var colour: Color = Teams.colour_of(client.get_player(chat.from))
	%Chat.add_line([chat.name + ":", chat.text], [colour, Color.WHITE])
