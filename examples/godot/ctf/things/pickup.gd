extends "thing.gd"
## The model of a pickup, which spins and bobs in the air.
##
## The [TickbackSpawner] creates and positions one of these nodes for each pickup entity.


# Shows the models for the health, armour, ammunition or weapon that the pickup gives. The first
# value of `entity`'s state is the pickup's index in the rules. The spawner calls this in each
# frame.
func _tickback_update(entity: TickbackEntity) -> void:
	var pickup: Dictionary = client.rules.pickups[entity.state[0]]
	var is_weapon: bool = pickup["weapon"] >= 0
	%Health.visible = pickup["health"] > 0
	%Armour.visible = pickup["armour"] > 0
	%Ammo.visible = pickup["ammo"] > 0 and not is_weapon
	%Weapons.show_weapon(client.rules.weapons[pickup["weapon"]]["name"] if is_weapon else "")
	%Spin.rotation.y = Time.get_ticks_msec() / 500.0
	%Spin.position.y = 0.15 + sin(Time.get_ticks_msec() / 400.0) * 0.08
