extends Node3D
## The weapon in the local player's hands. It bobs, kicks, and dips to reload.

const AT_HIP: Vector3 = Vector3(0.17, -0.17, -0.32)
const AT_EYE: Vector3 = Vector3(0, -0.1, -0.28)

@export var client: TickbackClient

var _kick: float = 0.0
var _dip: float = 0.0
var _stride: float = 0.0


func _ready() -> void:
	client.fired.connect(func(_shot: TickbackShot) -> void: _kick = 1.0)


func _process(delta: float) -> void:
	var scene: TickbackScene = client.get_shown_scene()
	var me: TickbackMe = scene.me if scene else null
	visible = me != null and me.health > 0
	if not visible:
		return
	$Weapons.hold(client.rules.weapons[me.weapon]["name"])
	_kick = move_toward(_kick, 0, delta * 8)
	_dip = move_toward(_dip, float(me.reloading), delta * 6)
	_stride += me.velocity.length() * delta if me.grounded else 0.0
	var bob: Vector3 = Vector3(sin(_stride), -absf(cos(_stride)), 0) * 0.01 * (1 - me.sights)
	position = AT_HIP.lerp(AT_EYE, me.sights) + bob + Vector3(0, -0.08 * _dip, 0.04 * _kick)
	rotation.x = 0.05 * _kick - 0.6 * _dip
