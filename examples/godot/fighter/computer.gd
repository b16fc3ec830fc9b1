extends Node
## The computer opponent, which sets the input of a [TickbackRollback] as a player would.
##
## The computer approaches the opponent, and attacks or blocks at random once in range. This script
## only chooses inputs and never changes the game's state, so the script does not have to be
## deterministic.

const Fight := preload("fight.gd")
## The number of frames for which the computer holds an input before choosing again.
const REACTION_FRAMES: int = 9

## The client that the computer controls. The client's game is a fight.gd node.
@export var rollback: TickbackRollback

var _last_decision_frame: int = 0


# Picks an input at random from a list, in which a repeated entry is more likely and 0 means idle.
func _process(_delta: float) -> void:
	if rollback.seat < 0 or absi(rollback.get_frame() - _last_decision_frame) < REACTION_FRAMES:
		return
	_last_decision_frame = rollback.get_frame()
	var fighters: Array = rollback.game.state["fighters"]
	var opponent: Dictionary = fighters[1 - rollback.seat]
	var offset_x: int = opponent["x"] - fighters[rollback.seat]["x"]
	var towards: int = Fight.Key.RIGHT if offset_x > 0 else Fight.Key.LEFT
	var away: int = Fight.Key.LEFT if offset_x > 0 else Fight.Key.RIGHT
	var choices: Array[int] = [towards, towards, towards, towards, 0, towards | Fight.Key.JUMP]
	if absi(offset_x) < Fight.ATTACKS[Fight.Move.KICK]["reach"]:
		choices = [Fight.Key.PUNCH, Fight.Key.KICK, Fight.Key.BLOCK, towards, away, 0]
		if opponent["move"] in Fight.ATTACKS:
			choices.append_array([Fight.Key.BLOCK, Fight.Key.BLOCK])
	rollback.input = choices.pick_random()
