class_name TickbackRollbackEffect
extends TickbackData
## Something for a rollback game to show or to sound, which is not part of the game's state.
##
## The game emits an effect with [method TickbackRollbackStep.emit_effect], and gets it back in
## [signal TickbackRollback.effect_played].

## A number that no other recent effect has. Use it to find the sound or the particles again, to
## cancel them.
var id: int
## The frame that emitted the effect.
var frame: int
## The game's name for the kind of effect, such as [code]hit[/code].
var name: String
## A number of the game's own, such as the seat that was hit.
var value: int
