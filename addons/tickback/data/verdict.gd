class_name TickbackVerdict
extends TickbackData
## The server's ruling on one pellet of your shot, or on a further victim of its blast or swing.

## The [member TickbackShot.id].
var shot: int
## From 0.
var pellet: int
## Whether this is a further victim.
var further: bool
## [code]hit[/code], [code]miss[/code], [code]blocked[/code] or [code]void[/code].
var outcome: String
## The rule that made it void, such as [code]old_life[/code].
var void_reason: String
## [code]ray[/code], [code]projectile[/code], [code]blast[/code] or [code]swing[/code].
var cause: String
## The id of the player that it met.
var player: int
## The id of the entity that it met.
var entity: int
## The number of the prop that it met.
var prop: int
## The number of the hitbox that it met.
var part: int
## What it dealt.
var damage: int
## Why the server did not use the view on screen, such as [code]window[/code].
var clamp: String
## How far back the server looked.
var rewind_ms: float
