extends Node
## The complete simulation of the fighter sample, in the form that a [TickbackRollback] needs.
##
## This script draws nothing and does no networking. Everything that changes is in [member state]
## and uses no floats, so every machine computes the same result. Lengths are in tenths of a pixel,
## times are in frames, and Y points up.

## The bits of a player's input.
enum Key { LEFT = 1, RIGHT = 2, JUMP = 4, BLOCK = 8, PUNCH = 16, KICK = 32 }
## The actions that a fighter can be in. HURT is hit stun, GUARDED is block stun, and DOWN is
## knocked out. The order matters, because moves are compared with [code]<=[/code] and
## [code]>=[/code].
enum Move { STAND, WALK, BLOCK, PUNCH, KICK, HURT, GUARDED, DOWN }
## The stages of a match: the pause before a round, the round, the pause after a round, and the end.
enum Phase { READY, FIGHT, RESULT, OVER }

## The frame data of each attack. The attack can hit for [code]active[/code] frames from the frame
## [code]start[/code], and the fighter can act again at the frame [code]end[/code].
## [code]stun[/code] is the victim's hit stun.
const ATTACKS: Dictionary = {
	Move.PUNCH: {"start": 4, "active": 3, "end": 15, "reach": 1500, "damage": 6, "stun": 14},
	Move.KICK: {"start": 10, "active": 4, "end": 30, "reach": 1950, "damage": 12, "stun": 22},
}
const STAGE_HALF_WIDTH: int = 5600
const FIGHTER_WIDTH: int = 800
const FIGHTER_HEIGHT: int = 1700
const WALK_SPEED: int = 52
const JUMP_SPEED: int = 210
const GRAVITY: int = 10
## The length of the pause before and after each round.
const PAUSE_FRAMES: int = 100
const FRAMES_PER_SECOND: int = 60
## Each fighter's distance from the middle of the stage at the start of a round.
const START_X: int = 2200
## The speed that a sliding fighter loses in each frame.
const FRICTION: int = 6
## The farthest that each of two overlapping fighters is pushed in one frame.
const MAX_PUSH: int = 60
const BASE_KNOCKBACK: int = 40
const KNOCKBACK_PER_DAMAGE: int = 4

## The [code]game[/code] table of the room's config.
var settings: Dictionary = {"health": 100, "rounds_to_win": 2, "round_s": 60}
## The whole state of the game. [code]phase[/code] is a [enum Phase], and [code]time[/code] counts
## the frames of that phase. [code]round[/code] counts from 1, [code]wins[/code] is indexed by seat,
## and [code]winner[/code] is the seat that won the last round, or -1. [code]hits[/code] and
## [code]blocks[/code] count the attacks that have landed.
##
## [code]fighters[/code] holds a dictionary for each seat, with a position ([code]x[/code],
## [code]y[/code]), a velocity ([code]vx[/code], [code]vy[/code]), [code]facing[/code] (1 for right,
## -1 for left) and [code]health[/code]. A fighter's [code]move[/code] has lasted for
## [code]time[/code] frames, and cannot be interrupted for the first [code]stun[/code] frames.
## [code]has_hit[/code] stops an attack from hitting twice, and [code]keys[/code] is the previous
## frame's input.
var state: Dictionary = {}


# Resets the state to frame 0 of a new match.
func _rollback_start(_match_seed: int, _players: int) -> void:
	state = {"round": 0, "wins": [0, 0], "winner": -1, "hits": 0, "blocks": 0}
	_start_round()


# Simulates one frame. `inputs` holds each seat's Key bits, or -1 for an empty seat. Each attack
# that lands emits an effect, for which main.gd plays a sound.
func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
	state["time"] += 1
	var fighters: Array = state["fighters"]
	for seat: int in 2:
		var keys: int = maxi(inputs[seat], 0) if state["phase"] == Phase.FIGHT else 0
		_apply_input(fighters[seat], fighters[1 - seat], keys)
	for fighter: Dictionary in fighters:
		_apply_physics(fighter)
	_push_apart(fighters[0], fighters[1])
	# Test both attacks before applying either, so that two attacks in the same frame both hit.
	var hits: Array = [_find_hit(fighters[0], fighters[1]), _find_hit(fighters[1], fighters[0])]
	for seat: int in 2:
		if hits[seat] and state["phase"] == Phase.FIGHT:
			_apply_hit(hits[seat], fighters[seat], fighters[1 - seat])
			var is_blocked: bool = fighters[1 - seat]["move"] == Move.GUARDED
			step.emit_effect("block" if is_blocked else "hit", seat)
	_update_phase(fighters[0]["health"], fighters[1]["health"])


func _rollback_save() -> Variant:
	return state


func _rollback_load(saved: Variant) -> void:
	state = saved


# Returns the rounds that each seat has won once the match is over, and until then an empty array.
func _rollback_scores() -> PackedInt32Array:
	return state["wins"] if state["phase"] == Phase.OVER else []


# Starts the next round, with both fighters at full health in their starting positions.
func _start_round() -> void:
	state["round"] += 1
	state["fighters"] = []
	for facing: int in [1, -1]:
		var fighter: Dictionary = {
			"x": -START_X * facing, "y": 0, "vx": 0, "vy": 0, "facing": facing
		}
		fighter.merge({"move": Move.STAND, "time": 0, "stun": 0, "has_hit": false, "keys": 0})
		fighter["health"] = int(settings["health"])
		state["fighters"].append(fighter)
	_set_phase(Phase.READY)


func _set_phase(phase: Phase) -> void:
	state["phase"] = phase
	state["time"] = 0


# Chooses the move, facing and velocity of `fighter` from `keys`, the bits of the held keys.
func _apply_input(fighter: Dictionary, opponent: Dictionary, keys: int) -> void:
	var just_pressed: int = keys & ~fighter["keys"]
	fighter["keys"] = keys
	fighter["time"] += 1
	if _is_busy(fighter):
		return
	var walk: int = signi(keys & Key.RIGHT) - signi(keys & Key.LEFT)
	var next_move: Move = Move.WALK if walk else Move.STAND
	if just_pressed & (Key.PUNCH | Key.KICK):
		next_move = Move.PUNCH if just_pressed & Key.PUNCH else Move.KICK
	elif keys & Key.BLOCK and fighter["y"] == 0:
		next_move = Move.BLOCK
	if next_move != fighter["move"] or next_move in ATTACKS:
		_start_move(fighter, next_move)
	if fighter["y"] == 0:
		fighter["facing"] = 1 if opponent["x"] > fighter["x"] else -1
		fighter["vx"] = walk * WALK_SPEED if next_move == Move.WALK else 0
		fighter["vy"] = JUMP_SPEED if keys & Key.JUMP and next_move <= Move.WALK else 0


# Returns whether `fighter` cannot act, because the fighter is attacking, stunned or knocked out.
func _is_busy(fighter: Dictionary) -> bool:
	if fighter["move"] in ATTACKS:
		return fighter["time"] < ATTACKS[fighter["move"]]["end"]
	return fighter["move"] == Move.DOWN or fighter["time"] < fighter["stun"]


# Puts `fighter` at the start of `move`, unable to act for `stun` frames.
func _start_move(fighter: Dictionary, move: Move, stun: int = 0) -> void:
	fighter.merge({"move": move, "time": 0, "stun": stun, "has_hit": false}, true)


# Moves `fighter` by one frame of velocity, and applies gravity and friction.
func _apply_physics(fighter: Dictionary) -> void:
	fighter["x"] = clampi(fighter["x"] + fighter["vx"], -STAGE_HALF_WIDTH, STAGE_HALF_WIDTH)
	fighter["y"] = maxi(fighter["y"] + fighter["vy"], 0)
	fighter["vy"] = fighter["vy"] - GRAVITY if fighter["y"] > 0 else 0
	if fighter["y"] == 0 and fighter["move"] != Move.WALK:
		fighter["vx"] -= clampi(fighter["vx"], -FRICTION, FRICTION)


# Pushes the fighters `a` and `b` away from each other if their bodies overlap.
func _push_apart(a: Dictionary, b: Dictionary) -> void:
	var overlap: int = FIGHTER_WIDTH - absi(a["x"] - b["x"])
	if overlap > 0 and absi(a["y"] - b["y"]) < FIGHTER_HEIGHT:
		var push: int = mini(overlap >> 1, MAX_PUSH) * (1 if b["x"] >= a["x"] else -1)
		a["x"] = clampi(a["x"] - push, -STAGE_HALF_WIDTH, STAGE_HALF_WIDTH)
		b["x"] = clampi(b["x"] + push, -STAGE_HALF_WIDTH, STAGE_HALF_WIDTH)


# Returns the ATTACKS entry with which `fighter` hits `opponent` in this frame, or an empty
# dictionary if there is no hit.
func _find_hit(fighter: Dictionary, opponent: Dictionary) -> Dictionary:
	var attack: Dictionary = ATTACKS.get(fighter["move"], {})
	if attack.is_empty() or fighter["has_hit"]:
		return {}
	var active_frame: int = fighter["time"] - attack["start"]
	var distance_ahead: int = (opponent["x"] - fighter["x"]) * fighter["facing"]
	var is_in_reach: bool = distance_ahead > 0 and distance_ahead <= attack["reach"]
	var is_at_same_height: bool = absi(fighter["y"] - opponent["y"]) < FIGHTER_HEIGHT
	var is_active: bool = active_frame >= 0 and active_frame < attack["active"]
	return attack if is_in_reach and is_at_same_height and is_active else {}


# Knocks `victim` back with the `attack` of `fighter`. A victim who blocks while facing the attacker
# takes no damage and half the stun.
func _apply_hit(attack: Dictionary, fighter: Dictionary, victim: Dictionary) -> void:
	fighter["has_hit"] = true
	victim["vx"] = fighter["facing"] * (BASE_KNOCKBACK + attack["damage"] * KNOCKBACK_PER_DAMAGE)
	if victim["move"] in [Move.BLOCK, Move.GUARDED] and victim["facing"] != fighter["facing"]:
		state["blocks"] += 1
		_start_move(victim, Move.GUARDED, attack["stun"] >> 1)
	else:
		state["hits"] += 1
		victim["health"] = maxi(victim["health"] - attack["damage"], 0)
		_start_move(victim, Move.HURT if victim["health"] > 0 else Move.DOWN, attack["stun"])


# Moves to the next phase when a pause or a round ends. The healthier fighter wins a round.
func _update_phase(first_health: int, second_health: int) -> void:
	var is_knockout: bool = mini(first_health, second_health) == 0
	var is_time_up: bool = state["time"] >= settings["round_s"] * FRAMES_PER_SECOND
	match state["phase"]:
		Phase.READY when state["time"] >= PAUSE_FRAMES:
			_set_phase(Phase.FIGHT)
		Phase.FIGHT when is_knockout or is_time_up:
			state["winner"] = -1
			if first_health != second_health:
				state["winner"] = 0 if first_health > second_health else 1
				state["wins"][state["winner"]] += 1
			_set_phase(Phase.RESULT)
		Phase.RESULT when state["time"] >= PAUSE_FRAMES:
			if state["wins"].max() >= settings["rounds_to_win"]:
				_set_phase(Phase.OVER)
			else:
				_start_round()
