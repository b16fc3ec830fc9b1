extends "thing.gd"


func _tickback_update(entity: TickbackEntity) -> void:
	var gives: Dictionary = client.rules.pickups[entity.state[0]]
	var is_weapon: bool = gives["weapon"] >= 0
	%Health.visible = gives["health"] > 0
	%Armour.visible = gives["armour"] > 0
	%Ammo.visible = gives["ammo"] > 0 and not is_weapon
	%Weapons.hold(client.rules.weapons[gives["weapon"]]["name"] if is_weapon else "")
	%Spin.rotation.y = Time.get_ticks_msec() / 500.0
	%Spin.position.y = 0.15 + sin(Time.get_ticks_msec() / 400.0) * 0.08
