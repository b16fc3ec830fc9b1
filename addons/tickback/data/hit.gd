class_name TickbackHit
extends TickbackData
## What a ray or a sphere meets in the scene on screen.

enum Target { LEVEL, MOVER, PROP, PLAYER, ENTITY }

## What it is.
var target: Target
## A player's or an entity's id, or a mover's or a prop's number.
var target_id: int = -1
## The name of the hitbox, such as [code]head[/code].
var part: String
## From the ray's start.
var distance: float
## Where.
var point: Vector3
## Of the surface there.
var normal: Vector3
