class_name TickbackHarm
extends TickbackData
## A report from the server that a player has taken damage or has died.
##
## [signal TickbackClient.player_damaged] and [signal TickbackClient.player_died] deliver these
## reports.

## The id of the player who was damaged or killed.
var victim: int
## The id of the attacker, or -1 if no player caused the damage.
var by: int = -1
## The amount of damage. The amount is 0 in the report of a death.
var amount: int
## The victim's remaining health.
var health: int
## The source of the damage: [code]ray[/code] (hitscan), [code]projectile[/code],
## [code]blast[/code], [code]swing[/code] (melee), [code]volume[/code] (a hazard),
## [code]fall[/code], [code]crush[/code] (a lift or a door) or [code]rules[/code] (the game's own
## code).
var cause: String
## The attacker's weapon, as an index into [member TickbackRules.weapons], or -1 for no weapon.
var weapon: int = -1
## The name of the hitbox that was hit, or an empty string.
var part: String
## The rough direction from the victim to the source of the damage. The direction is set only for
## damage to the local player.
var from: Vector3
