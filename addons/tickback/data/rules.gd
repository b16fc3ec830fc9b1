class_name TickbackRules
extends TickbackData
## What does not change while a room is on one map.

## Each has the keys of its table in the config.
var weapons: Array[Dictionary] = []
## Each has a name, health, armour, weapons and movement.
var classes: Array[Dictionary] = []
## Their names, such as [code]flag[/code] and [code]pickup[/code].
var entity_kinds: PackedStringArray
## Each has a name, a position, health, armour, weapon, ammo, ammo_for and respawn_ms.
var pickups: Array[Dictionary] = []
## Lifts and doors. Each has a name, a travel and its faces.
var movers: Array[Dictionary] = []
## Pads, ladders and the like. Each has a name, a kind and its bounds.
var volumes: Array[Dictionary] = []
## The arena's keys of the room's config, with their defaults.
var settings: Dictionary
## The keys of the room's own rules, such as those of capture the flag.
var objective: Variant
## It is false if the room has a pawn that this build of the add-on lacks.
var predicts_movement: bool


func _convert(key: String, value: Variant) -> Variant:
	var list: Variant = get(key)
	if list is Array:
		list.assign(value)
		return list
	return value
