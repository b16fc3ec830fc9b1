extends Node3D
## Holds a model for each weapon, and shows one model at a time.
##
## Each child is named after a weapon in ctf.toml. The first-person hands, the soldier and the
## pickup all use this scene.


## Shows the model called [param weapon_name] and hides the other models. An empty name hides every
## model.
func show_weapon(weapon_name: String) -> void:
	for model: Node3D in get_children():
		model.visible = model.name == weapon_name
