class_name TickbackScene
extends TickbackData
## Everything that the client should draw in one frame.
##
## A [TickbackClient] makes a new [member TickbackClient.scene] in every frame. The local player is
## predicted, and the other players are interpolated between the server's snapshots. The server's
## lag compensation judges a shot against exactly these positions, so do not smooth them. This class
## is plain data, and is unrelated to [PackedScene].

## The server tick, with a fraction, that the scene shows. [member me] and [member movers] are
## predicted, and so are ahead of this tick.
var tick: float
## The predicted local player, or null for a spectator.
var me: TickbackMe
## The other living players that the server has sent to this client.
var players: Array[TickbackBody] = []
## The pickups, the flags and any custom entities of the room's rules, such as a shield.
var entities: Array[TickbackEntity] = []
## The projectiles in flight. The local player's projectiles appear as soon as they are fired.
var projectiles: Array[TickbackProjectile] = []
## The effects that have happened since the previous frame.
var effects: Array[TickbackEffect] = []
## The offset of each lift and door in [member TickbackRules.movers] from its starting position in
## the level, in metres.
var movers: PackedVector3Array


## Returns the body of the player with this [param id]. Returns null for the local player, and for a
## player who is not in the scene.
func get_player(id: int) -> TickbackBody:
	for body: TickbackBody in players:
		if body.id == id:
			return body
	return null


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"me":
			return TickbackMe.new(value) if value else null
		"players":
			return _append_records(players, TickbackBody, value)
		"entities":
			return _append_records(entities, TickbackEntity, value)
		"projectiles":
			return _append_records(projectiles, TickbackProjectile, value)
		"effects":
			return _append_records(effects, TickbackEffect, value)
	return value
