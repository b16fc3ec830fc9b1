class_name TickbackEntity
extends TickbackData
## The state of a pickup, a flag or a custom game object in one frame.
##
## The room's rules create entities on the server. The client lists the entities in
## [member TickbackScene.entities], and a [TickbackSpawner] can show a [PackedScene] for each
## entity.

## The entity's id, which is the same in every frame and on every client.
var id: int
## The entity's kind, as an index into [member TickbackRules.entity_kinds].
var kind: int
## The entity's position and yaw.
var transform: Transform3D
## The angle above the horizon at which the entity points, in radians.
var pitch: float
## The entity's team, counting from 0, or -1 if the entity has no team.
var team: int = -1
## Values whose meaning depends on the entity's kind. For a pickup, [code]state[0][/code] is an
## index into [member TickbackRules.pickups]. For a flag, [code]state[0][/code] is 0 at home, 1 when
## carried and 2 when dropped, and [code]state[1][/code] is the carrier's id.
var state: PackedInt32Array
