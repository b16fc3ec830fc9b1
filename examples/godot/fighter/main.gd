extends Node2D
## The root script of the fighter sample, which connects the keyboard, the sounds and the status
## text to a [TickbackRollback].
##
## The simulation is in fight.gd, and stage.gd draws the simulation. The computer opponent is a
## second client in this process, with its own copy of the simulation. Signals in main.tscn are
## connected to the methods below.

const Fight := preload("fight.gd")
const Synth := preload("res://common/synth.gd")
## The physical keys for each bit of the input.
const KEYS: Dictionary = {
	Fight.Key.LEFT: [KEY_A, KEY_LEFT],
	Fight.Key.RIGHT: [KEY_D, KEY_RIGHT],
	Fight.Key.JUMP: [KEY_W, KEY_UP, KEY_SPACE],
	Fight.Key.BLOCK: [KEY_S, KEY_DOWN],
	Fight.Key.PUNCH: [KEY_J, KEY_Z],
	Fight.Key.KICK: [KEY_K, KEY_X],
}

# The phase of the previous confirmed frame.
var _confirmed_phase: int = Fight.Phase.READY
# The sound of each effect that fight.gd emits, and the bell between two phases.
var _sounds: Dictionary = {
	"hit": Synth.sweep(0.16, 240, 50, 0.5),
	"block": Synth.sweep(0.07, 900, 600, 0.4),
	"bell": Synth.sweep(0.7, 330, 325),
}

@onready var _rollback: TickbackRollback = $Rollback


# Sets the rollback input from the held keys. Each press is also sent as a tap, so that a press
# shorter than a tick still counts.
func _unhandled_key_input(event: InputEvent) -> void:
	var held_bits: int = 0
	for bit: int in KEYS:
		if KEYS[bit].any(Input.is_physical_key_pressed) and not %Lobby.visible:
			held_bits |= bit
		if event.is_pressed() and event.physical_keycode in KEYS[bit] and not %Lobby.visible:
			_rollback.tap(bit)
	_rollback.input = held_bits


# Has the computer opponent join the practice server.
func _on_practice_started() -> void:
	$Computer/Rollback.join_hosted($Server)


# Applies the room's settings, and sets up a first frame to show until an opponent arrives.
func _on_joined() -> void:
	$Fight.settings = _rollback.settings
	$Fight._rollback_start(0, 2)
	$Stage.notice = "Waiting for an opponent"


func _on_computer_joined() -> void:
	$Computer/Fight.settings = $Computer/Rollback.settings


# Clears the waiting notice, and puts each player's name over that player's health bar.
func _on_started() -> void:
	_confirmed_phase = Fight.Phase.READY
	$Stage.notice = ""
	for player: TickbackPlayer in _rollback.get_players():
		if _rollback.seat >= 0:
			var is_me: bool = player.id == _rollback.my_id
			$Stage.names[_rollback.seat if is_me else 1 - _rollback.seat] = player.name


# Plays the sound of a hit or a block as soon as the attack is drawn. The player is named after the
# effect, so that it can be found again.
func _on_effect_played(effect: TickbackRollbackEffect) -> void:
	Synth.play(_sounds[effect.name], self).name = "Effect%d" % effect.id


# Stops the sound of an attack that a rollback has undone, if the sound is still playing.
func _on_effect_cancelled(effect: TickbackRollbackEffect) -> void:
	var player: Node = get_node_or_null("Effect%d" % effect.id)
	if player:
		player.queue_free()


# Rings the bell when the confirmed `state` has a new phase. A knock-out should never be announced
# and then taken back, so the bell waits until its frame is final.
func _on_confirmed(_frame: int, state: Variant) -> void:
	if state["phase"] != _confirmed_phase:
		_confirmed_phase = state["phase"]
		Synth.play(_sounds["bell"], self)


# Shows the ping and the rollback statistics.
func _on_updated() -> void:
	var link: TickbackLink = _rollback.get_link()
	var stats: TickbackRollbackStats = _rollback.get_stats()
	var values: Array = [link.round_trip_ms if link else 0.0, stats.rollbacks, stats.max_rollback]
	%Figures.text = "%d ms round trip    %d rollbacks, the deepest of %d frames" % values


func _on_desynced(frame: int, _other: int) -> void:
	$Stage.notice = "The two games differ, from frame %d on" % frame


func _on_player_left(_id: int, _code: String) -> void:
	$Stage.notice = "Your opponent has left"


# Disconnects the computer opponent, and clears the stage.
func _on_closed(_code: String, _reason: String) -> void:
	$Computer/Rollback.leave()
	$Fight.state = {}
	$Stage.names = ["", ""]
	%Figures.text = ""
