extends "thing.gd"

enum Place { HOME, CARRIED, DROPPED }

@export var cloth: StandardMaterial3D


func _tickback_update(flag: TickbackEntity) -> void:
	visible = not (flag.state[0] == Place.CARRIED and flag.state[1] == client.my_id)
	cloth.albedo_color = Teams.COLOURS[flag.team]
	%Beacon.modulate = cloth.albedo_color
	%Hinge.rotation.y = sin(Time.get_ticks_msec() / 350.0) * 0.35
