class_name TickbackHarm
extends TickbackData
## Damage to a player, or its death.

## Its id.
var victim: int
## The id of the player who did it.
var by: int = -1
## The damage. A death has none.
var amount: int
## What the victim has left.
var health: int
## [code]ray[/code], [code]projectile[/code], [code]blast[/code], [code]swing[/code],
## [code]volume[/code], [code]fall[/code], [code]crush[/code] or [code]rules[/code].
var cause: String
## Its place in [member TickbackRules.weapons].
var weapon: int = -1
## The name of the hitbox.
var part: String
## For damage to the local player, the direction that it came from.
var from: Vector3
