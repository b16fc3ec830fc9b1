class_name TickbackHitbox
extends TickbackData
## A capsule or a box that a shot can meet.

## What it is part of.
var target: TickbackHit.Target
## Which one of those.
var target_id: int
## Its name, such as [code]head[/code].
var part: String
## At its middle. A capsule lies along Y.
var transform: Transform3D
## A box's size. A capsule's Y is the distance between the centres of its ends.
var size: Vector3
## A capsule's, and 0 for a box.
var radius: float
