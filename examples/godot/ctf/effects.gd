extends Node3D
## Shows the tracers, sparks and explosions of the capture the flag sample, and plays their sounds.
##
## The node responds to [signal TickbackClient.effect_played]. Each effect is a short-lived child
## node that frees itself.

const Synth := preload("res://common/synth.gd")
const FIRE_COLOUR: Color = Color("ffc35c")
## A tracer that starts this close to [member muzzle] is taken to be from the weapon on screen.
const OWN_TRACER_RANGE_M: float = 1.5

@export var client: TickbackClient
## The tip of the first-person weapon. The local player's tracers are drawn from this point,
## although a shot really starts at the eye.
@export var muzzle: Node3D

var _sphere_mesh: SphereMesh = SphereMesh.new()
var _tracer_mesh: BoxMesh = BoxMesh.new()
var _material: StandardMaterial3D = StandardMaterial3D.new()
var _blast_sound: AudioStream = Synth.sweep(0.8, 110, 25, 0.75)
var _bounce_sound: AudioStream = Synth.sweep(0.06, 700, 500)
# The firing sound of each weapon, by the weapon's name.
var _shot_sounds: Dictionary = {
	"rifle": Synth.sweep(0.12, 520, 90, 0.7),
	"rocket": Synth.sweep(0.45, 120, 380, 0.85),
}
var _default_shot_sound: AudioStream = Synth.sweep(0.15, 200, 600, 1.0)


func _ready() -> void:
	_sphere_mesh.radial_segments = 16
	_sphere_mesh.rings = 8
	_material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	_material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	client.effect_played.connect(_on_effect_played)


# Shows and sounds `effect` according to its kind.
func _on_effect_played(effect: TickbackEffect) -> void:
	var weapon: Dictionary = client.rules.weapons[effect.weapon]
	match effect.kind:
		TickbackEffect.Kind.SHOT:
			var shooter: TickbackBody = client.get_shown_scene().get_player(effect.shooter)
			var point: Vector3 = shooter.transform.origin if shooter else muzzle.global_position
			if shooter or effect.shooter == client.my_id:
				_play_sound(_shot_sounds.get(weapon["name"], _default_shot_sound), point)
		TickbackEffect.Kind.TRACER:
			_show_tracer(effect)
		TickbackEffect.Kind.IMPACT:
			var is_on_player: bool = effect.target == TickbackHit.Target.PLAYER
			_show_burst(effect.point, 0.3, Color.WHITE if is_on_player else FIRE_COLOUR, 0.15)
		TickbackEffect.Kind.BOUNCE:
			_play_sound(_bounce_sound, effect.point)
		TickbackEffect.Kind.BLAST:
			_show_burst(effect.point, weapon["splash"]["radius"] * 2, Color.DARK_ORANGE, 0.4)
			_show_burst(effect.point, weapon["splash"]["radius"], Color.WHITE, 0.2)
			_play_sound(_blast_sound, effect.point)


# Draws a thin bar from the shooter's weapon to the end of the tracer `effect`.
func _show_tracer(effect: TickbackEffect) -> void:
	var is_own: bool = effect.from.distance_to(muzzle.global_position) < OWN_TRACER_RANGE_M
	var from: Vector3 = muzzle.global_position if is_own else effect.from + Vector3.DOWN * 0.3
	var line: Vector3 = effect.point - from
	# look_at_from_position() fails for a vertical or zero-length line.
	if line.cross(Vector3.UP).length() > 0.1:
		var tracer: Node3D = _add_fading_mesh(_tracer_mesh, FIRE_COLOUR, 0.1)
		tracer.look_at_from_position(from + line / 2, effect.point)
		tracer.scale = Vector3(0.015, 0.015, line.length())


# Shows a sphere at `point` that grows to `diameter` metres and fades out over `seconds`.
func _show_burst(point: Vector3, diameter: float, colour: Color, seconds: float) -> void:
	var ball: Node3D = _add_fading_mesh(_sphere_mesh, colour, seconds)
	ball.position = point
	ball.scale = Vector3.ONE * diameter / 4
	var growth: Tween = ball.create_tween().set_trans(Tween.TRANS_CUBIC).set_ease(Tween.EASE_OUT)
	growth.tween_property(ball, "scale", Vector3.ONE * diameter, seconds)


# Adds and returns a node that draws `mesh`, fades out over `seconds`, and then frees itself.
func _add_fading_mesh(mesh: Mesh, colour: Color, seconds: float) -> Node3D:
	var shape: MeshInstance3D = MeshInstance3D.new()
	shape.mesh = mesh
	shape.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	shape.material_override = _material.duplicate()
	shape.material_override.albedo_color = colour
	add_child(shape)
	var fade: Tween = shape.create_tween()
	fade.tween_property(shape.material_override, "albedo_color:a", 0.0, seconds)
	fade.tween_callback(shape.queue_free)
	return shape


# Plays `stream` at `point` in the world, with a slightly random pitch.
func _play_sound(stream: AudioStream, point: Vector3) -> void:
	var player: AudioStreamPlayer3D = AudioStreamPlayer3D.new()
	player.stream = stream
	player.position = point
	player.pitch_scale = randf_range(0.93, 1.07)
	player.max_db = -4
	player.autoplay = true
	player.finished.connect(player.queue_free)
	add_child(player)
