extends "thing.gd"

@export var uniform: StandardMaterial3D

var _stride: float = 0.0


func _tickback_update(body: TickbackBody) -> void:
	var speed: float = Vector2(body.velocity.x, body.velocity.z).length()
	_stride += speed * get_process_delta_time() * 1.9
	var swing: float = sin(_stride) * minf(speed / 8, 0.7) if body.grounded else 0.5
	var bend: float = 1.2 if body.crouched else 0.0
	%LeftLeg.rotation.x = bend + swing * (1 - bend / 2)
	%RightLeg.rotation.x = bend - swing * (1 - bend / 2)
	%Hips.position.y = 0.3 if body.crouched else 0.8
	%Aim.rotation.x = body.pitch
	%Plates.visible = client.rules.classes[body.player_class]["armour"] > 0
	%Weapons.hold(client.rules.weapons[body.weapon]["name"])
	uniform.albedo_color = Teams.COLOURS[body.team]
	var me: TickbackPlayer = client.get_player(client.my_id)
	var player: TickbackPlayer = client.get_player(body.id)
	%Tag.text = player.name if player and me and me.team == body.team else ""
	%Tag.modulate = uniform.albedo_color.lightened(0.4)
