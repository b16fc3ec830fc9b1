class_name TickbackEntity
extends TickbackData
## A pickup, a flag, or a thing that the room's own rules have made.

## The same in every frame, and on every client.
var id: int
## Its place in [member TickbackRules.entity_kinds].
var kind: int
## Its position and yaw.
var transform: Transform3D
## How far up it points.
var pitch: float
## From 0, or -1 for none.
var team: int = -1
## A pickup's first value is its place in [member TickbackRules.pickups]. A flag's first is 0 at
## home, 1 carried and 2 dropped, and its second is the carrier's id.
var state: PackedInt32Array
