class_name TickbackVerdict
extends TickbackData
## The server's hit registration result for one pellet of the local player's shot.
##
## [signal TickbackClient.verdict_received] delivers each verdict. A blast or a melee swing that has
## several victims causes an extra verdict for each additional victim.

## The [member TickbackShot.id] of the shot.
var shot: int
## The pellet's index within the shot, counting from 0.
var pellet: int
## Whether this verdict is for an additional victim of the pellet's blast or swing.
var further: bool
## The result. [code]hit[/code] means that the pellet dealt damage, and [code]miss[/code] that no
## player was in its path. [code]blocked[/code] means that a wall, cover or an ally stopped the
## pellet short of a target. [code]void[/code] means that a game rule cancelled the shot.
var outcome: String
## For a void outcome, the rule that cancelled the shot, such as [code]old_life[/code], which means
## that the target had already died.
var void_reason: String
## The kind of attack: [code]ray[/code] (hitscan), [code]projectile[/code], [code]blast[/code] or
## [code]swing[/code].
var cause: String
## The id of the player that was hit, or -1.
var player: int
## The id of the entity that was hit, or -1. The entity may be cover, such as a shield, which takes
## no damage.
var entity: int
## The index of the hitbox that was hit, among the hitboxes of the player or entity, or -1. The
## index is always 0 for cover.
var part: int
## The damage that the pellet dealt.
var damage: int
## The limit that stopped the server from rewinding to the scene on screen, such as
## [code]window[/code], which means that the scene was too old. The string is empty if the server
## used the scene on screen.
var clamp: String
## How far back in time the server's lag compensation rewound, in milliseconds.
var rewind_ms: float
