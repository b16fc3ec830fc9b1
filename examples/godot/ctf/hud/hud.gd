extends Control
## The HUD of the capture the flag sample.
##
## The HUD shows health, ammunition, the score, the flags, the kill feed and chat, all from the
## [TickbackClient]'s signals and scene. Tab shows the scoreboard, and Enter or T opens the chat
## box.

## Emitted when the chat box opens or closes.
signal typing_changed

const Synth := preload("res://common/synth.gd")
const Teams := preload("../teams.gd")
## The text for each status of a flag: at home, carried and dropped.
const FLAG_STATUS_TEXTS: PackedStringArray = ["", "flag taken", "flag dropped"]
## The status of a flag that a player is carrying.
const FLAG_CARRIED: int = 1
## The verb for each [enum TickbackClient.FlagDeed].
const FLAG_DEED_TEXTS: PackedStringArray = [
	"has taken", "has dropped", "has returned", "has captured"
]

@export var client: TickbackClient
@export var rig: TickbackRig

var _is_match_over: bool = false
var _banner_fade: Tween
var _hit_sound: AudioStream = Synth.sweep(0.05, 1500, 1300)
var _good_news_sound: AudioStream = Synth.sweep(0.4, 440, 880)
var _bad_news_sound: AudioStream = Synth.sweep(0.4, 440, 220)


func _ready() -> void:
	client.joined.connect(func() -> void: _is_match_over = false)
	client.updated.connect(_refresh)
	client.verdict_received.connect(_on_verdict)
	client.player_damaged.connect(_on_player_damaged)
	client.player_died.connect(_on_player_died)
	client.flag_changed.connect(_on_flag_changed)
	client.match_started.connect(_on_match_started)
	client.match_won.connect(_on_match_won)
	client.match_ended.connect(
		func(_reason: String, _scores: Dictionary) -> void: _is_match_over = true
	)
	client.picked_up.connect(func(_pickup: int) -> void: Synth.play(_good_news_sound, self))
	client.chat_received.connect(_on_chat)
	client.chat_refused.connect(notify)
	client.team_refused.connect(notify)


func _unhandled_key_input(event: InputEvent) -> void:
	if visible and event.is_pressed() and event.keycode in [KEY_ENTER, KEY_T] and not is_typing():
		get_viewport().set_input_as_handled()
		_set_typing(true)


## Returns whether the chat box is open.
func is_typing() -> bool:
	return %Say.visible


## Shows [param text] in the chat feed, as a notice for the local player only.
func notify(text: String) -> void:
	%Chat.add_line([text], [Color.GOLD])


# Updates the scores, the ping and the player's status after each update of the client.
func _refresh() -> void:
	var board: TickbackScoreboard = client.get_scoreboard()
	if board.team_scores.size() == 2:
		%RedScore.text = str(board.team_scores[0])
		%BlueScore.text = str(board.team_scores[1])
	%Scoreboard.visible = _is_match_over or Input.is_physical_key_pressed(KEY_TAB)
	if %Scoreboard.visible:
		%Scoreboard.show_scores(board, client.my_id)
	var link: TickbackLink = client.get_link()
	var is_joined: bool = client.status == TickbackConnection.Status.JOINED
	%Link.text = "%d ms" % link.round_trip_ms if link and is_joined else "Reconnecting…"
	if client.scene and client.scene.me:
		%Goal.text = "first to %d" % client.rules.settings["score_limit"]
		_show_player_status(client.scene.me)
		_show_flags(client.scene.me)


# Shows the local player's crosshair, health, armour, ammunition and list of weapons.
func _show_player_status(me: TickbackMe) -> void:
	var my_class: Dictionary = client.rules.classes[me.player_class]
	%Sight.spread_degrees = me.spread_degrees if me.health > 0 else -1.0
	%Health.text = "%d  %s" % [me.health, my_class["name"].capitalize()]
	%HealthBar.value = 100.0 * me.health / my_class["health"]
	%ArmourBar.value = me.armour
	var ammo_counts: Array = [me.rounds, me.reserve].filter(
		func(count: int) -> bool: return count >= 0
	)
	%Ammo.text = "Reloading" if me.reloading else " / ".join(ammo_counts)
	var names: PackedStringArray = []
	for weapon: int in rig.get_weapons():
		var text: String = "%d %s" % [names.size() + 1, client.rules.weapons[weapon]["name"]]
		names.append("[ %s ]" % text.to_upper() if weapon == me.weapon else text)
	%Weapons.text = "    ".join(names)


# Shows the status of both flags, and the hint for a dead player, a flag carrier or a killcam.
func _show_flags(me: TickbackMe) -> void:
	%Hint.text = "" if me.health > 0 else "You will be back in a moment. B changes your class."
	for entity: TickbackEntity in client.scene.entities:
		if client.rules.entity_kinds[entity.kind] == "flag":
			# A flag's state holds the flag's status, and then the carrier's id.
			var label: Label = %BlueFlag if entity.team else %RedFlag
			label.text = FLAG_STATUS_TEXTS[entity.state[0]]
			if entity.state[0] == FLAG_CARRIED and entity.state[1] == client.my_id:
				%Hint.text = "You have the flag. Bring it to yours!"
	if client.killcam_frame:
		%Hint.text = "KILLCAM\nWhat your killer saw"
		%Sight.spread_degrees = 0.0


# Shows `text` in large letters for a few seconds, replacing any earlier banner.
func _show_banner(text: String, colour: Color) -> void:
	%Banner.text = text
	%Banner.modulate = colour.lightened(0.3)
	if _banner_fade:
		_banner_fade.kill()
	_banner_fade = create_tween()
	_banner_fade.tween_property(%Banner, "modulate:a", 0.0, 0.5).set_delay(3.5)


# Opens or closes the chat box, and clears the box.
func _set_typing(is_open: bool) -> void:
	%Say.clear()
	%Say.visible = is_open
	if is_open:
		%Say.grab_focus()
	typing_changed.emit()


# Sends `text` as a chat message unless `text` is blank, and closes the chat box.
func _say(text: String) -> void:
	if text.strip_edges():
		client.say(text)
	_set_typing(false)


# Closes the chat box when Escape is pressed.
func _on_say_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		%Say.accept_event()
		_set_typing(false)


# Shows and sounds the hit marker when the server confirms that a shot damaged another player.
func _on_verdict(verdict: TickbackVerdict) -> void:
	if verdict.damage > 0 and verdict.player != client.my_id:
		%Sight.show_hit_marker()
		Synth.play(_hit_sound, self)


# Shows the direction of any damage to the local player.
func _on_player_damaged(harm: TickbackHarm) -> void:
	if harm.victim == client.my_id:
		%Sight.show_damage_from(harm.from)


# Adds a line to the kill feed.
func _on_player_died(harm: TickbackHarm) -> void:
	var killer: TickbackPlayer = client.get_player(harm.by)
	var victim: TickbackPlayer = client.get_player(harm.victim)
	var cause_text: String = (
		client.rules.weapons[harm.weapon]["name"] if harm.weapon >= 0 else harm.cause
	)
	if victim:
		var colours: Array = [Teams.colour_of(killer), Color.WHITE, Teams.colour_of(victim)]
		%Kills.add_line([killer.name if killer else "", cause_text, victim.name], colours)


# Announces what has happened to the flag of `team`, with a sound for good or bad news.
func _on_flag_changed(deed: TickbackClient.FlagDeed, team: int, player_id: int) -> void:
	var player: TickbackPlayer = client.get_player(player_id)
	var team_name: String = Teams.NAMES[team].to_lower()
	var text: String = "The %s flag is back" % team_name
	if player:
		text = "%s %s the %s flag" % [player.name, FLAG_DEED_TEXTS[deed], team_name]
	_show_banner(text, Teams.COLOURS[team])
	var me: TickbackPlayer = client.get_player(client.my_id)
	var is_bad_for_owner: bool = (
		deed in [TickbackClient.FlagDeed.TAKEN, TickbackClient.FlagDeed.CAPTURED]
	)
	var is_bad_for_me: bool = me and (me.team == team) == is_bad_for_owner
	Synth.play(_bad_news_sound if is_bad_for_me else _good_news_sound, self)


func _on_match_started(_id: String) -> void:
	_is_match_over = false
	var me: TickbackPlayer = client.get_player(client.my_id)
	if me:
		var names: Array = [Teams.NAMES[me.team], Teams.NAMES[1 - me.team].to_lower()]
		_show_banner("You are %s. Take the %s flag!" % names, Teams.colour_of(me))


func _on_match_won(team: int, _player: int) -> void:
	_show_banner("%s wins!" % Teams.NAMES[team], Teams.COLOURS[team])


func _on_chat(chat: TickbackChat) -> void:
	var colour: Color = Teams.colour_of(client.get_player(chat.from))
	%Chat.add_line([chat.name + ":", chat.text], [colour, Color.WHITE])
