extends Node
## Plays for a [TickbackRollback]. It only chooses inputs, so it may use clocks and chance.

const Fight := preload("fight.gd")
const REACTION_FRAMES: int = 9

@export var rollback: TickbackRollback

var _decided_at: int = 0


func _process(_delta: float) -> void:
	if rollback.seat < 0 or absi(rollback.get_frame() - _decided_at) < REACTION_FRAMES:
		return
	_decided_at = rollback.get_frame()
	var fighters: Array = rollback.game.state["fighters"]
	var other: Dictionary = fighters[1 - rollback.seat]
	var gap: int = other["x"] - fighters[rollback.seat]["x"]
	var towards: int = Fight.Key.RIGHT if gap > 0 else Fight.Key.LEFT
	var away: int = Fight.Key.LEFT if gap > 0 else Fight.Key.RIGHT
	var choices: Array[int] = [towards, towards, towards, towards, 0, towards | Fight.Key.JUMP]
	if absi(gap) < Fight.ATTACKS[Fight.Move.KICK]["reach"]:
		choices = [Fight.Key.PUNCH, Fight.Key.KICK, Fight.Key.BLOCK, towards, away, 0]
		if other["move"] in Fight.ATTACKS:
			choices.append_array([Fight.Key.BLOCK, Fight.Key.BLOCK])
	rollback.input = choices.pick_random()
