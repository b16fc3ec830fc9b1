extends "thing.gd"
## The model of a team's flag.
##
## The [TickbackSpawner] creates and positions one of these nodes for each flag entity.

## The values of the first element of a flag's [member TickbackEntity.state].
enum Status { HOME, CARRIED, DROPPED }

## The material that is tinted with the team's colour.
@export var cloth: StandardMaterial3D


# Colours and waves the flag. The flag is hidden while the local player carries it, so that the flag
# does not block the view. The spawner calls this method in each frame.
func _tickback_update(flag: TickbackEntity) -> void:
	var status: int = flag.state[0]
	var carrier_id: int = flag.state[1]
	visible = not (status == Status.CARRIED and carrier_id == client.my_id)
	cloth.albedo_color = Teams.COLOURS[flag.team]
	%Beacon.modulate = cloth.albedo_color
	%Hinge.rotation.y = sin(Time.get_ticks_msec() / 350.0) * 0.35
