class_name TickbackRules
extends TickbackData
## The room's weapons, classes and other settings, which are fixed while the room is on one map.
##
## The server sends the rules, and the client keeps them in [member TickbackClient.rules]. Other
## classes refer to a weapon, a class, a pickup or a mover (a lift or a door) by its index in these
## arrays.

## The room's weapons. Each dictionary has the keys of the weapon's table in the config.
var weapons: Array[Dictionary] = []
## The player classes. Each dictionary has the keys [code]name[/code], [code]health[/code],
## [code]armour[/code], [code]weapons[/code] and [code]movement[/code].
var classes: Array[Dictionary] = []
## The names of the kinds of entity, such as [code]flag[/code] and [code]pickup[/code].
var entity_kinds: PackedStringArray
## The details of each of [member entity_kinds]. Each dictionary has the keys [code]is_cover[/code]
## and [code]hitboxes[/code]. Each hitbox is a dictionary with the [code]part[/code],
## [code]transform[/code], [code]size[/code] and [code]radius[/code] of a [TickbackHitbox], relative
## to the entity.
var entity_kind_details: Array[Dictionary] = []
## The level's pickups. Each dictionary has the keys [code]name[/code], [code]position[/code],
## [code]health[/code], [code]armour[/code], [code]weapon[/code], [code]ammo[/code],
## [code]ammo_for[/code] and [code]respawn_ms[/code].
var pickups: Array[Dictionary] = []
## The level's lifts and doors. Each dictionary has the keys [code]name[/code], [code]travel[/code]
## (the offset to the far end of the path, in metres) and [code]faces[/code] (three vertices for
## each triangle).
var movers: Array[Dictionary] = []
## The level's trigger volumes, such as jump pads and ladders. Each dictionary has the keys
## [code]name[/code], [code]kind[/code] and [code]bounds[/code].
var volumes: Array[Dictionary] = []
## The general shooter settings of the room's config, such as [code]score_limit[/code], with
## defaults filled in.
var settings: Dictionary
## The settings of the room's objective, which is a set of extra rules such as capture the flag.
var objective: Variant
## Whether this client predicts the local player's movement. The value is false if the room uses a
## custom pawn (movement code written in Rust) that this build of the add-on lacks.
var predicts_movement: bool


## Returns whether the entities of this [param kind] are cover. Cover stops shots and shelters from
## blasts as a wall does, and takes no damage. [param kind] is an index into [member entity_kinds].
func is_cover(kind: int) -> bool:
	return entity_kind_details[kind]["is_cover"]


# Copies an array's elements with assign(), because a typed array property rejects an untyped array.
func _convert_field(key: String, value: Variant) -> Variant:
	var list: Variant = get(key)
	if list is Array:
		list.assign(value)
		return list
	return value
