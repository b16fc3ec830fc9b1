extends Node2D
## Draws the state of fight.gd: the two stick figures, the health bars, the timer and the
## announcements.
##
## The stage keeps no animation state of its own, so a rollback needs no special handling here.
## Coordinates are in pixels, with the origin in the middle of the ground.

## The points of a pose, in the order in which [constant POSES] lists them.
enum Joint { HIPS, NECK, FAR_HAND, NEAR_HAND, FAR_FOOT, NEAR_FOOT }

const Fight := preload("fight.gd")
const OUTLINE_COLOUR: Color = Color("140e22")
## The number of the simulation's units of length in one pixel.
const UNITS_PER_PIXEL: float = 10.0
const ARM_LENGTH: float = 80.0
const LEG_LENGTH: float = 102.0
const HIT_FLASH_FRAMES: int = 6
## Each fighter's colour, indexed by seat.
const COLOURS: PackedColorArray = [Color("ffb44f"), Color("5fd6e8")]
## The pose of each move, as an X and a Y for each [enum Joint]. The poses are for a fighter who
## faces right and stands at the origin.
const POSES: Dictionary = {
	Fight.Move.STAND: [0, -88, 8, -152, 52, -146, 36, -124, 30, 0, -30, 0],
	Fight.Move.BLOCK: [-8, -78, -4, -140, 32, -176, 38, -156, 30, 0, -42, 0],
	Fight.Move.PUNCH: [14, -84, 40, -146, 44, -120, 128, -146, 48, 0, -44, 0],
	Fight.Move.KICK: [36, -96, -6, -150, 30, -160, -46, -120, 16, 0, 164, -128],
	Fight.Move.HURT: [-8, -84, -42, -142, 10, -150, -4, -104, 30, 0, -36, 0],
	Fight.Move.DOWN: [-30, -16, -96, -18, -140, -10, -60, -8, 56, -6, 44, -6],
}

## The simulation to draw.
@export var fight: Fight

## Each player's name, indexed by seat.
var names: PackedStringArray = ["", ""]
## A message that replaces the match's announcement, unless the message is empty.
var notice: String = ""


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	if fight.state.is_empty():
		return
	for seat: int in 2:
		_draw_fighter(fight.state["fighters"][seat], COLOURS[seat])
		_draw_health_bar(seat)
	var is_fighting: bool = fight.state["phase"] == Fight.Phase.FIGHT
	var seconds_left: float = fight.settings["round_s"] - fight.state["time"] / 60.0
	_draw_text(str(ceili(seconds_left)) if is_fighting else "VS", Vector2(0, -542), 46)
	_draw_text(notice if notice else _get_announcement(), Vector2(0, -350), 44 if notice else 76)


# Returns the large text for the current phase of the match, such as "Round 2".
func _get_announcement() -> String:
	var winner: int = fight.state["winner"]
	match fight.state["phase"]:
		Fight.Phase.READY:
			return "Round %d" % fight.state["round"]
		Fight.Phase.FIGHT:
			return "Fight!" if fight.state["time"] < 40 else ""
		Fight.Phase.RESULT:
			return "A draw" if winner < 0 else "Round to %s" % names[winner]
	return "%s wins!" % names[winner]


# Draws the health bar and the name of the player in `seat`, with a dot for each round to be won.
func _draw_health_bar(seat: int) -> void:
	var side: int = seat * 2 - 1
	var health_share: float = (
		float(fight.state["fighters"][seat]["health"]) / fight.settings["health"]
	)
	draw_rect(Rect2(66 * side, -578, 528 * side, 38).abs(), OUTLINE_COLOUR)
	draw_rect(Rect2(70 * side, -574, 520 * health_share * side, 30).abs(), COLOURS[seat])
	_draw_text(names[seat], Vector2(450 * side, -510), 24)
	for pip: int in mini(fight.settings["rounds_to_win"], 8):
		var is_won: bool = pip < fight.state["wins"][seat]
		draw_circle(
			Vector2((82 + pip * 28) * side, -520), 10, Color.WHITE if is_won else OUTLINE_COLOUR
		)


# Draws `fighter`, a dictionary from the simulation's state. A fighter who is hit flashes white.
func _draw_fighter(fighter: Dictionary, colour: Color) -> void:
	var feet: Vector2 = Vector2(fighter["x"], -fighter["y"]) / UNITS_PER_PIXEL
	_draw_shadow(feet.x)
	draw_set_transform(feet, 0, Vector2(fighter["facing"], 1))
	var is_struck: bool = fighter["move"] >= Fight.Move.HURT and fighter["time"] < HIT_FLASH_FRAMES
	if is_struck and fighter["move"] != Fight.Move.GUARDED:
		colour = Color.WHITE
	_draw_body(_get_pose(fighter), colour)
	if is_struck:
		_draw_hit_spark(fighter["time"])
	draw_set_transform(Vector2.ZERO)


func _draw_shadow(x: float) -> void:
	draw_set_transform(Vector2(x, 4), 0, Vector2(1, 0.18))
	draw_circle(Vector2.ZERO, 64, Color(0, 0, 0, 0.4))


# Draws a stick figure through `joints`, from the far limbs to the near limbs.
func _draw_body(joints: PackedVector2Array, colour: Color) -> void:
	var hips: Vector2 = joints[Joint.HIPS]
	var neck: Vector2 = joints[Joint.NECK]
	_draw_limb(neck, joints[Joint.FAR_HAND], ARM_LENGTH, colour.darkened(0.3))
	_draw_limb(hips, joints[Joint.FAR_FOOT], -LEG_LENGTH, colour.darkened(0.3))
	_draw_bone(hips, neck, 20, colour)
	_draw_head(neck + (neck - hips).normalized() * 36, colour)
	_draw_limb(hips, joints[Joint.NEAR_FOOT], -LEG_LENGTH, colour)
	_draw_limb(neck, joints[Joint.NEAR_HAND], ARM_LENGTH, colour.lightened(0.2))


# Draws a head with a headband and one eye.
func _draw_head(centre: Vector2, colour: Color) -> void:
	draw_circle(centre, 23, colour)
	_draw_bone(centre + Vector2(-40, 4), centre + Vector2(-20, -7), 3, Color.WHITE)
	_draw_bone(centre + Vector2(-20, -7), centre + Vector2(20, -7), 4, Color.WHITE)
	draw_circle(centre + Vector2(12, 3), 3.5, OUTLINE_COLOUR)


# Draws a ring of rays that spreads out as `age_frames`, the time since the hit, grows.
func _draw_hit_spark(age_frames: int) -> void:
	for ray: int in 8:
		var offset: Vector2 = Vector2.from_angle(ray * TAU / 8) * (14 + age_frames * 7)
		draw_line(Vector2(30, -140) + offset, Vector2(30, -140) + offset * 1.6, Color("fff3c4"), 4)


# Returns the position of each Joint of `fighter`, blended from the standing pose to the pose of the
# current move.
func _get_pose(fighter: Dictionary) -> PackedVector2Array:
	var move: int = Fight.Move.BLOCK if fighter["move"] == Fight.Move.GUARDED else fighter["move"]
	var time: float = fighter["time"]
	var weight: float = minf(time / 8, 1) if move == Fight.Move.DOWN else 1.0
	if move in Fight.ATTACKS:
		var attack: Dictionary = Fight.ATTACKS[move]
		var recovery: float = attack["end"] - attack["start"] - attack["active"]
		weight = minf(minf(pow(time / attack["start"], 2), (attack["end"] - time) / recovery), 1)
	var rest_pose: Array = POSES[Fight.Move.STAND]
	var move_pose: Array = POSES.get(move, rest_pose)
	var joints: PackedVector2Array = []
	for index: int in range(0, rest_pose.size(), 2):
		joints.append(
			Vector2(rest_pose[index], rest_pose[index + 1]).lerp(
				Vector2(move_pose[index], move_pose[index + 1]), weight
			)
		)
	if move > Fight.Move.WALK:
		return joints
	# A fighter who stands or walks bobs gently, and tucks the feet up in a jump.
	for joint: int in [Joint.HIPS, Joint.NECK, Joint.FAR_HAND, Joint.NEAR_HAND]:
		joints[joint].y += sin(time / 9) * 3
	for foot: int in [Joint.FAR_FOOT, Joint.NEAR_FOOT]:
		var step: Vector2 = Vector2.from_angle(time / 4 + foot * PI) * Vector2(20, 10)
		if fighter["y"] > 0:
			joints[foot].y -= 34
		elif move == Fight.Move.WALK:
			joints[foot] += Vector2(step.x, minf(step.y, 0))
	return joints


# Draws an arm or a leg as two bones of total `length`. The sign of `length` chooses the side to
# which the elbow or knee bends.
func _draw_limb(from: Vector2, to: Vector2, length: float, colour: Color) -> void:
	var bend: float = sqrt(maxf(length * length - from.distance_squared_to(to), 0)) / 2
	var joint: Vector2 = (from + to) / 2 - from.direction_to(to).orthogonal() * bend * signf(length)
	_draw_bone(from, joint, 12, colour)
	_draw_bone(joint, to, 10, colour)


# Draws a thick line with round ends.
func _draw_bone(from: Vector2, to: Vector2, radius: float, colour: Color) -> void:
	draw_line(from, to, colour, radius * 2)
	draw_circle(from, radius, colour)
	draw_circle(to, radius, colour)


# Draws outlined `text`, with the middle of the text's baseline at `centre`.
func _draw_text(text: String, centre: Vector2, font_size: int) -> void:
	var font: Font = ThemeDB.fallback_font
	var origin: Vector2 = centre - Vector2(640, 0)
	draw_string_outline(
		font, origin, text, HORIZONTAL_ALIGNMENT_CENTER, 1280, font_size, 8, OUTLINE_COLOUR
	)
	draw_string(font, origin, text, HORIZONTAL_ALIGNMENT_CENTER, 1280, font_size)
