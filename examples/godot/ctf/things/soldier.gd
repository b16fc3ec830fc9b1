extends "thing.gd"
## The model of a remote player, animated in code.
##
## The [TickbackSpawner] creates and positions one of these nodes for each remote player.

## The material that is tinted with the team's colour.
@export var uniform: StandardMaterial3D

# The phase of the walk cycle in radians, which advances with the distance walked.
var _walk_phase: float = 0.0


# Poses, equips and colours the model to match `body`. The spawner calls this method in each frame.
func _tickback_update(body: TickbackBody) -> void:
	_animate_legs(body)
	%Aim.rotation.x = body.pitch
	%Plates.visible = client.rules.classes[body.player_class]["armour"] > 0
	%Weapons.show_weapon(client.rules.weapons[body.weapon]["name"])
	uniform.albedo_color = Teams.COLOURS[body.team]
	_update_name_tag(body)


# Swings the legs in time with the player's speed, and bends the legs for a crouch.
func _animate_legs(body: TickbackBody) -> void:
	var speed: float = Vector2(body.velocity.x, body.velocity.z).length()
	_walk_phase += speed * get_process_delta_time() * 1.9
	var swing: float = sin(_walk_phase) * minf(speed / 8, 0.7) if body.grounded else 0.5
	var bend: float = 1.2 if body.crouched else 0.0
	%LeftLeg.rotation.x = bend + swing * (1 - bend / 2)
	%RightLeg.rotation.x = bend - swing * (1 - bend / 2)
	%Hips.position.y = 0.3 if body.crouched else 0.8


# Shows the player's name if the player is the local player's teammate.
func _update_name_tag(body: TickbackBody) -> void:
	var me: TickbackPlayer = client.get_player(client.my_id)
	var player: TickbackPlayer = client.get_player(body.id)
	%Tag.text = player.name if player and me and me.team == body.team else ""
	%Tag.modulate = uniform.albedo_color.lightened(0.4)
