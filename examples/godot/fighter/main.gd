extends Node2D
## A duel. The game is fight.gd, and the computer is a second client with a copy of its own.

const Fight := preload("fight.gd")
const Synth := preload("res://common/synth.gd")
const KEYS: Dictionary = {
	Fight.Key.LEFT: [KEY_A, KEY_LEFT],
	Fight.Key.RIGHT: [KEY_D, KEY_RIGHT],
	Fight.Key.JUMP: [KEY_W, KEY_UP, KEY_SPACE],
	Fight.Key.BLOCK: [KEY_S, KEY_DOWN],
	Fight.Key.PUNCH: [KEY_J, KEY_Z],
	Fight.Key.KICK: [KEY_K, KEY_X],
}

var _heard: Dictionary = {}
## By the value of the state whose change they announce.
var _sounds: Dictionary = {
	"hits": Synth.sweep(0.16, 240, 50, 0.5),
	"blocks": Synth.sweep(0.07, 900, 600, 0.4),
	"phase": Synth.sweep(0.7, 330, 325),
}

@onready var _rollback: TickbackRollback = $Rollback


func _unhandled_key_input(event: InputEvent) -> void:
	var held: int = 0
	for bit: int in KEYS:
		if KEYS[bit].any(Input.is_physical_key_pressed) and not %Lobby.visible:
			held |= bit
		if event.is_pressed() and event.physical_keycode in KEYS[bit] and not %Lobby.visible:
			_rollback.tap(bit)
	_rollback.input = held


func _on_practice_started() -> void:
	$Computer/Rollback.join_hosted($Server)


func _on_joined() -> void:
	$Fight.settings = _rollback.settings
	$Fight._rollback_start(0, 2)
	$Stage.notice = "Waiting for an opponent"


func _on_computer_joined() -> void:
	$Computer/Fight.settings = $Computer/Rollback.settings


func _on_started() -> void:
	_heard = {}
	$Stage.notice = ""
	for player: TickbackPlayer in _rollback.get_players():
		if _rollback.seat >= 0:
			var is_me: bool = player.id == _rollback.my_id
			$Stage.names[_rollback.seat if is_me else 1 - _rollback.seat] = player.name


# A rollback can undo a blow that was drawn, so sounds wait until their frame is final.
func _on_confirmed(_frame: int, state: Variant) -> void:
	for key: String in _sounds:
		if _heard and state[key] != _heard[key]:
			Synth.play(_sounds[key], self)
	_heard = state


func _on_updated() -> void:
	var link: TickbackLink = _rollback.get_link()
	var stats: TickbackRollbackStats = _rollback.get_stats()
	var figures: Array = [link.round_trip_ms if link else 0.0, stats.rollbacks, stats.max_rollback]
	%Figures.text = "%d ms round trip    %d rollbacks, the deepest of %d frames" % figures


func _on_desynced(frame: int, _other: int) -> void:
	$Stage.notice = "The two games differ, from frame %d on" % frame


func _on_player_left(_id: int, _code: String) -> void:
	$Stage.notice = "Your opponent has left"


func _on_closed(_code: String, _reason: String) -> void:
	$Computer/Rollback.leave()
	$Fight.state = {}
	$Stage.names = ["", ""]
	%Figures.text = ""
