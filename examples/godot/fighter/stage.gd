extends Node2D
## Draws a fight's state. It keeps nothing, so a rollback needs nothing of it.

const Fight := preload("fight.gd")
const COLOURS: PackedColorArray = [Color("ffb44f"), Color("5fd6e8")]
## For one who faces right: the hips, the neck, two hands and two feet, the far one of each first.
const POSES: Dictionary = {
	Fight.Move.STAND: [0, -88, 8, -152, 52, -146, 36, -124, 30, 0, -30, 0],
	Fight.Move.BLOCK: [-8, -78, -4, -140, 32, -176, 38, -156, 30, 0, -42, 0],
	Fight.Move.PUNCH: [14, -84, 40, -146, 44, -120, 128, -146, 48, 0, -44, 0],
	Fight.Move.KICK: [36, -96, -6, -150, 30, -160, -46, -120, 16, 0, 164, -128],
	Fight.Move.HURT: [-8, -84, -42, -142, 10, -150, -4, -104, 30, 0, -36, 0],
	Fight.Move.DOWN: [-30, -16, -96, -18, -140, -10, -60, -8, 56, -6, 44, -6],
}

@export var fight: Fight

## By seat.
var names: PackedStringArray = ["", ""]
## Shown in place of what the fight would say.
var notice: String = ""


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	if fight.state.is_empty():
		return
	for seat: int in 2:
		_draw_fighter(fight.state["fighters"][seat], COLOURS[seat])
		_draw_bar(seat)
	var is_fighting: bool = fight.state["phase"] == Fight.Phase.FIGHT
	var left: float = fight.settings["round_s"] - fight.state["time"] / 60.0
	_write(str(ceili(left)) if is_fighting else "VS", Vector2(0, -542), 46)
	_write(notice if notice else _announcement(), Vector2(0, -350), 44 if notice else 76)


func _announcement() -> String:
	var winner: int = fight.state["winner"]
	match fight.state["phase"]:
		Fight.Phase.READY:
			return "Round %d" % fight.state["round"]
		Fight.Phase.FIGHT:
			return "Fight!" if fight.state["time"] < 40 else ""
		Fight.Phase.RESULT:
			return "A draw" if winner < 0 else "Round to %s" % names[winner]
	return "%s wins!" % names[winner]


func _draw_bar(seat: int) -> void:
	var side: int = seat * 2 - 1
	var share: float = float(fight.state["fighters"][seat]["health"]) / fight.settings["health"]
	draw_rect(Rect2(66 * side, -578, 528 * side, 38).abs(), Color("140e22"))
	draw_rect(Rect2(70 * side, -574, 520 * share * side, 30).abs(), COLOURS[seat])
	_write(names[seat], Vector2(450 * side, -510), 24)
	for pip: int in mini(fight.settings["rounds_to_win"], 8):
		var is_won: bool = pip < fight.state["wins"][seat]
		draw_circle(
			Vector2((82 + pip * 28) * side, -520), 10, Color.WHITE if is_won else Color("140e22")
		)


func _draw_fighter(fighter: Dictionary, colour: Color) -> void:
	draw_set_transform(Vector2(fighter["x"] / 10.0, 4), 0, Vector2(1, 0.18))
	draw_circle(Vector2.ZERO, 64, Color(0, 0, 0, 0.4))
	var feet: Vector2 = Vector2(fighter["x"], -fighter["y"]) / 10
	draw_set_transform(feet, 0, Vector2(fighter["facing"], 1))
	var joints: PackedVector2Array = _pose(fighter)
	var is_struck: bool = fighter["move"] >= Fight.Move.HURT and fighter["time"] < 6
	if is_struck and fighter["move"] != Fight.Move.GUARDED:
		colour = Color.WHITE
	_draw_limb(joints[1], joints[2], 80, colour.darkened(0.3))
	_draw_limb(joints[0], joints[4], -102, colour.darkened(0.3))
	_draw_bone(joints[0], joints[1], 20, colour)
	var head: Vector2 = joints[1] + (joints[1] - joints[0]).normalized() * 36
	draw_circle(head, 23, colour)
	_draw_bone(head + Vector2(-40, 4), head + Vector2(-20, -7), 3, Color.WHITE)
	_draw_bone(head + Vector2(-20, -7), head + Vector2(20, -7), 4, Color.WHITE)
	draw_circle(head + Vector2(12, 3), 3.5, Color("140e22"))
	_draw_limb(joints[0], joints[5], -102, colour)
	_draw_limb(joints[1], joints[3], 80, colour.lightened(0.2))
	for ray: int in 8 if is_struck else 0:
		var way: Vector2 = Vector2.from_angle(ray * TAU / 8) * (14 + fighter["time"] * 7)
		draw_line(Vector2(30, -140) + way, Vector2(30, -140) + way * 1.6, Color("fff3c4"), 4)
	draw_set_transform(Vector2.ZERO)


func _pose(fighter: Dictionary) -> PackedVector2Array:
	var move: int = Fight.Move.BLOCK if fighter["move"] == Fight.Move.GUARDED else fighter["move"]
	var time: float = fighter["time"]
	var weight: float = minf(time / 8, 1) if move == Fight.Move.DOWN else 1.0
	if move in Fight.ATTACKS:
		var attack: Dictionary = Fight.ATTACKS[move]
		var recovery: float = attack["end"] - attack["start"] - attack["active"]
		weight = minf(minf(pow(time / attack["start"], 2), (attack["end"] - time) / recovery), 1)
	var rest: Array = POSES[Fight.Move.STAND]
	var full: Array = POSES.get(move, rest)
	var joints: PackedVector2Array = []
	for at: int in range(0, rest.size(), 2):
		joints.append(Vector2(rest[at], rest[at + 1]).lerp(Vector2(full[at], full[at + 1]), weight))
	for joint: int in 4 if move <= Fight.Move.WALK else 0:
		joints[joint].y += sin(time / 9) * 3
	for foot: int in [4, 5] if move <= Fight.Move.WALK else []:
		var step: Vector2 = Vector2.from_angle(time / 4 + foot * PI) * Vector2(20, 10)
		if fighter["y"] > 0:
			joints[foot].y -= 34
		elif move == Fight.Move.WALK:
			joints[foot] += Vector2(step.x, minf(step.y, 0))
	return joints


## The sign of [param length] says which way its joint bends.
func _draw_limb(from: Vector2, to: Vector2, length: float, colour: Color) -> void:
	var bend: float = sqrt(maxf(length * length - from.distance_squared_to(to), 0)) / 2
	var joint: Vector2 = (from + to) / 2 - from.direction_to(to).orthogonal() * bend * signf(length)
	_draw_bone(from, joint, 12, colour)
	_draw_bone(joint, to, 10, colour)


func _draw_bone(from: Vector2, to: Vector2, radius: float, colour: Color) -> void:
	draw_line(from, to, colour, radius * 2)
	draw_circle(from, radius, colour)
	draw_circle(to, radius, colour)


func _write(text: String, middle: Vector2, font_size: int) -> void:
	var font: Font = ThemeDB.fallback_font
	var at: Vector2 = middle - Vector2(640, 0)
	draw_string_outline(
		font, at, text, HORIZONTAL_ALIGNMENT_CENTER, 1280, font_size, 8, Color("140e22")
	)
	draw_string(font, at, text, HORIZONTAL_ALIGNMENT_CENTER, 1280, font_size)
