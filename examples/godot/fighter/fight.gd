extends Node
## The whole game, as a [TickbackRollback] wants it. It draws nothing and knows of no network.
##
## Everything that changes is in [member state], and is a whole number, so every machine gets the
## same result. Lengths are in tenths of a pixel, and times in frames.

enum Key { LEFT = 1, RIGHT = 2, JUMP = 4, BLOCK = 8, PUNCH = 16, KICK = 32 }
enum Move { STAND, WALK, BLOCK, PUNCH, KICK, HURT, GUARDED, DOWN }
enum Phase { READY, FIGHT, RESULT, OVER }

const ATTACKS: Dictionary = {
	Move.PUNCH: {"start": 4, "active": 3, "end": 15, "reach": 1500, "damage": 6, "stun": 14},
	Move.KICK: {"start": 10, "active": 4, "end": 30, "reach": 1950, "damage": 12, "stun": 22},
}
const HALF_STAGE: int = 5600
const WIDTH: int = 800
const HEIGHT: int = 1700
const WALK_SPEED: int = 52
const JUMP_SPEED: int = 210
const GRAVITY: int = 10
const PAUSE: int = 100

## The [code]game[/code] table of the room's config.
var settings: Dictionary = {"health": 100, "rounds_to_win": 2, "round_s": 60}
var state: Dictionary = {}


func _rollback_start(_match_seed: int, _players: int) -> void:
	state = {"round": 0, "wins": [0, 0], "winner": -1, "hits": 0, "blocks": 0}
	_start_round()


func _rollback_advance(inputs: PackedInt64Array) -> void:
	state["time"] += 1
	var fighters: Array = state["fighters"]
	for seat: int in 2:
		var keys: int = maxi(inputs[seat], 0) if state["phase"] == Phase.FIGHT else 0
		_act(fighters[seat], fighters[1 - seat], keys)
	for fighter: Dictionary in fighters:
		_move(fighter)
	_separate(fighters[0], fighters[1])
	# Both are judged before either is hurt, so two blows in one frame trade.
	var blows: Array = [_blow(fighters[0], fighters[1]), _blow(fighters[1], fighters[0])]
	for seat: int in 2:
		if blows[seat] and state["phase"] == Phase.FIGHT:
			_land(blows[seat], fighters[seat], fighters[1 - seat])
	_referee(fighters[0]["health"], fighters[1]["health"])


func _rollback_save() -> Variant:
	return state


func _rollback_load(saved: Variant) -> void:
	state = saved


func _rollback_scores() -> PackedInt32Array:
	return state["wins"] if state["phase"] == Phase.OVER else []


func _start_round() -> void:
	state["round"] += 1
	state["fighters"] = []
	for facing: int in [1, -1]:
		var fighter: Dictionary = {"x": -2200 * facing, "y": 0, "vx": 0, "vy": 0, "facing": facing}
		fighter.merge({"move": Move.STAND, "time": 0, "stun": 0, "has_hit": false, "keys": 0})
		fighter["health"] = int(settings["health"])
		state["fighters"].append(fighter)
	_set_phase(Phase.READY)


func _set_phase(phase: Phase) -> void:
	state["phase"] = phase
	state["time"] = 0


func _act(fighter: Dictionary, other: Dictionary, keys: int) -> void:
	var pressed: int = keys & ~fighter["keys"]
	fighter["keys"] = keys
	fighter["time"] += 1
	if _is_busy(fighter):
		return
	var walk: int = signi(keys & Key.RIGHT) - signi(keys & Key.LEFT)
	var next: Move = Move.WALK if walk else Move.STAND
	if pressed & (Key.PUNCH | Key.KICK):
		next = Move.PUNCH if pressed & Key.PUNCH else Move.KICK
	elif keys & Key.BLOCK and fighter["y"] == 0:
		next = Move.BLOCK
	if next != fighter["move"] or next in ATTACKS:
		_begin(fighter, next)
	if fighter["y"] == 0:
		fighter["facing"] = 1 if other["x"] > fighter["x"] else -1
		fighter["vx"] = walk * WALK_SPEED if next == Move.WALK else 0
		fighter["vy"] = JUMP_SPEED if keys & Key.JUMP and next <= Move.WALK else 0


func _is_busy(fighter: Dictionary) -> bool:
	if fighter["move"] in ATTACKS:
		return fighter["time"] < ATTACKS[fighter["move"]]["end"]
	return fighter["move"] == Move.DOWN or fighter["time"] < fighter["stun"]


func _begin(fighter: Dictionary, move: Move, stun: int = 0) -> void:
	fighter.merge({"move": move, "time": 0, "stun": stun, "has_hit": false}, true)


func _move(fighter: Dictionary) -> void:
	fighter["x"] = clampi(fighter["x"] + fighter["vx"], -HALF_STAGE, HALF_STAGE)
	fighter["y"] = maxi(fighter["y"] + fighter["vy"], 0)
	fighter["vy"] = fighter["vy"] - GRAVITY if fighter["y"] > 0 else 0
	if fighter["y"] == 0 and fighter["move"] != Move.WALK:
		fighter["vx"] -= clampi(fighter["vx"], -6, 6)


func _separate(a: Dictionary, b: Dictionary) -> void:
	var overlap: int = WIDTH - absi(a["x"] - b["x"])
	if overlap > 0 and absi(a["y"] - b["y"]) < HEIGHT:
		var push: int = mini(overlap >> 1, 60) * (1 if b["x"] >= a["x"] else -1)
		a["x"] = clampi(a["x"] - push, -HALF_STAGE, HALF_STAGE)
		b["x"] = clampi(b["x"] + push, -HALF_STAGE, HALF_STAGE)


## The attack that meets the other fighter in this frame, if one does.
func _blow(fighter: Dictionary, other: Dictionary) -> Dictionary:
	var attack: Dictionary = ATTACKS.get(fighter["move"], {})
	if attack.is_empty() or fighter["has_hit"]:
		return {}
	var since: int = fighter["time"] - attack["start"]
	var ahead: int = (other["x"] - fighter["x"]) * fighter["facing"]
	var is_near: bool = ahead > 0 and ahead <= attack["reach"]
	var is_level: bool = absi(fighter["y"] - other["y"]) < HEIGHT
	return attack if is_near and is_level and since >= 0 and since < attack["active"] else {}


func _land(attack: Dictionary, fighter: Dictionary, victim: Dictionary) -> void:
	fighter["has_hit"] = true
	victim["vx"] = fighter["facing"] * (40 + attack["damage"] * 4)
	if victim["move"] in [Move.BLOCK, Move.GUARDED] and victim["facing"] != fighter["facing"]:
		state["blocks"] += 1
		_begin(victim, Move.GUARDED, attack["stun"] >> 1)
	else:
		state["hits"] += 1
		victim["health"] = maxi(victim["health"] - attack["damage"], 0)
		_begin(victim, Move.HURT if victim["health"] > 0 else Move.DOWN, attack["stun"])


func _referee(first: int, second: int) -> void:
	match state["phase"]:
		Phase.READY when state["time"] >= PAUSE:
			_set_phase(Phase.FIGHT)
		Phase.FIGHT when mini(first, second) == 0 or state["time"] >= settings["round_s"] * 60:
			state["winner"] = -1 if first == second else int(second > first)
			if state["winner"] >= 0:
				state["wins"][state["winner"]] += 1
			_set_phase(Phase.RESULT)
		Phase.RESULT when state["time"] >= PAUSE:
			if state["wins"].max() >= settings["rounds_to_win"]:
				_set_phase(Phase.OVER)
			else:
				_start_round()
