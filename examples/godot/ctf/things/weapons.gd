extends Node3D
## A model for each weapon, under the name that the config gives it.


func hold(weapon_name: String) -> void:
	for model: Node3D in get_children():
		model.visible = model.name == weapon_name
