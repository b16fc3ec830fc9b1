extends Node3D
## Animates the first-person weapon model, which is a child of the camera.
##
## The weapon bobs while the player walks, kicks back on each shot, and dips during a reload. During
## a killcam, the node shows the killer's weapon.

## The weapon's position relative to the camera when the sights are lowered.
const HIP_POSITION: Vector3 = Vector3(0.17, -0.17, -0.32)
## The weapon's position relative to the camera when the sights are raised.
const SIGHTS_POSITION: Vector3 = Vector3(0, -0.1, -0.28)

@export var client: TickbackClient

# The strength of the kick, which jumps to 1 on a shot and decays to 0.
var _kick: float = 0.0
# How far the weapon is lowered for a reload, from 0 to 1.
var _reload_dip: float = 0.0
# The phase of the bob in radians, which advances with the distance walked.
var _walk_phase: float = 0.0


func _ready() -> void:
	client.fired.connect(func(_shot: TickbackShot) -> void: _kick = 1.0)


func _process(delta: float) -> void:
	var scene: TickbackScene = client.get_shown_scene()
	var me: TickbackMe = scene.me if scene else null
	visible = me != null and me.health > 0
	if not visible:
		return
	$Weapons.show_weapon(client.rules.weapons[me.weapon]["name"])
	_kick = move_toward(_kick, 0, delta * 8)
	_reload_dip = move_toward(_reload_dip, float(me.reloading), delta * 6)
	_walk_phase += me.velocity.length() * delta if me.grounded else 0.0
	var bob: Vector3 = (
		Vector3(sin(_walk_phase), -absf(cos(_walk_phase)), 0) * 0.01 * (1 - me.sights)
	)
	position = (
		HIP_POSITION.lerp(SIGHTS_POSITION, me.sights)
		+ bob
		+ Vector3(0, -0.08 * _reload_dip, 0.04 * _kick)
	)
	rotation.x = 0.05 * _kick - 0.6 * _reload_dip
