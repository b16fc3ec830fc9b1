extends Node3D
## Tracers, sparks, blasts and their sounds.

const Synth := preload("res://common/synth.gd")
const FIRE: Color = Color("ffc35c")

@export var client: TickbackClient
## Where the local player's own tracers seem to start.
@export var muzzle: Node3D

var _ball: SphereMesh = SphereMesh.new()
var _bar: BoxMesh = BoxMesh.new()
var _material: StandardMaterial3D = StandardMaterial3D.new()
var _blast: AudioStream = Synth.sweep(0.8, 110, 25, 0.75)
var _bounce: AudioStream = Synth.sweep(0.06, 700, 500)
var _shots: Dictionary = {
	"rifle": Synth.sweep(0.12, 520, 90, 0.7),
	"rocket": Synth.sweep(0.45, 120, 380, 0.85),
}
var _swish: AudioStream = Synth.sweep(0.15, 200, 600, 1.0)


func _ready() -> void:
	_ball.radial_segments = 16
	_ball.rings = 8
	_material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	_material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	client.effect_played.connect(_play)


func _play(effect: TickbackEffect) -> void:
	var weapon: Dictionary = client.rules.weapons[effect.weapon]
	match effect.kind:
		TickbackEffect.Kind.SHOT:
			var shooter: TickbackBody = client.get_shown_scene().get_player(effect.shooter)
			var place: Vector3 = shooter.transform.origin if shooter else muzzle.global_position
			if shooter or effect.shooter == client.my_id:
				_sound(_shots.get(weapon["name"], _swish), place)
		TickbackEffect.Kind.TRACER:
			_trace(effect)
		TickbackEffect.Kind.IMPACT:
			var is_flesh: bool = effect.target == TickbackHit.Target.PLAYER
			_burst(effect.point, 0.3, Color.WHITE if is_flesh else FIRE, 0.15)
		TickbackEffect.Kind.BOUNCE:
			_sound(_bounce, effect.point)
		TickbackEffect.Kind.BLAST:
			_burst(effect.point, weapon["splash"]["radius"] * 2, Color.DARK_ORANGE, 0.4)
			_burst(effect.point, weapon["splash"]["radius"], Color.WHITE, 0.2)
			_sound(_blast, effect.point)


func _trace(effect: TickbackEffect) -> void:
	var is_own: bool = effect.from.distance_to(muzzle.global_position) < 1.5
	var from: Vector3 = muzzle.global_position if is_own else effect.from + Vector3.DOWN * 0.3
	var way: Vector3 = effect.point - from
	if way.cross(Vector3.UP).length() > 0.1:
		var tracer: Node3D = _fading(_bar, FIRE, 0.1)
		tracer.look_at_from_position(from + way / 2, effect.point)
		tracer.scale = Vector3(0.015, 0.015, way.length())


func _burst(place: Vector3, width: float, colour: Color, seconds: float) -> void:
	var ball: Node3D = _fading(_ball, colour, seconds)
	ball.position = place
	ball.scale = Vector3.ONE * width / 4
	var growth: Tween = ball.create_tween().set_trans(Tween.TRANS_CUBIC).set_ease(Tween.EASE_OUT)
	growth.tween_property(ball, "scale", Vector3.ONE * width, seconds)


func _fading(mesh: Mesh, colour: Color, seconds: float) -> Node3D:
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


func _sound(stream: AudioStream, place: Vector3) -> void:
	var player: AudioStreamPlayer3D = AudioStreamPlayer3D.new()
	player.stream = stream
	player.position = place
	player.pitch_scale = randf_range(0.93, 1.07)
	player.max_db = -4
	player.autoplay = true
	player.finished.connect(player.queue_free)
	add_child(player)
