class_name TickbackScene
extends TickbackData
## What to draw in one frame. A shot is judged against exactly these values, so do not smooth them.

## The server's tick that all but [member me] and [member movers] are from.
var tick: float
## The local player, as predicted. A spectator has none.
var me: TickbackMe
## Every other living player that the server has sent.
var players: Array[TickbackBody] = []
## The objective's props. Each has only an id and a transform.
var props: Array[TickbackBody] = []
## Pickups, flags and the objective's own entities.
var entities: Array[TickbackEntity] = []
## All that are in the air. Your own are here from the click.
var projectiles: Array[TickbackProjectile] = []
## What has happened since the last frame.
var effects: Array[TickbackEffect] = []
## How far each of [member TickbackRules.movers] is from its place in the level.
var movers: PackedVector3Array


## The player with this id, if it is in the scene and is not the local one.
func get_player(id: int) -> TickbackBody:
	for body: TickbackBody in players:
		if body.id == id:
			return body
	return null


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"me":
			return TickbackMe.new(value) if value else null
		"players", "props":
			return _fill(get(key), TickbackBody, value)
		"entities":
			return _fill(entities, TickbackEntity, value)
		"projectiles":
			return _fill(projectiles, TickbackProjectile, value)
		"effects":
			return _fill(effects, TickbackEffect, value)
	return value
