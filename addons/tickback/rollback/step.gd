class_name TickbackRollbackStep
extends RefCounted
## What a rollback game's [code]_rollback_advance()[/code] knows besides its inputs.
##
## The game receives a step if its method has a second parameter. A step is valid only during that
## call.
## [codeblock]
## func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
##     if inputs[0] == JUMP:
##         step.emit_effect("jump", 0)
## [/codeblock]

## The frame that this step produces. A match's first step produces frame 1.
var frame: int = 0
## Whether a rollback is simulating this frame again. The game's state must never depend on this.
var is_resimulation: bool = false

# The native object that takes the step's effects, or null if effects are discarded.
var _effect_sink: RefCounted


func _init(effect_sink: RefCounted = null) -> void:
	_effect_sink = effect_sink


## Emits an effect, which comes back once in [signal TickbackRollback.effect_played]. Emit the
## effect in every simulation of the frame, resimulations included, or it is cancelled. If a
## rollback only moves an effect with the same [param name] and [param value] to another frame, the
## effect is not played again. [param value] must fit 32 bits.
func emit_effect(name: String, value: int = 0) -> void:
	if _effect_sink:
		_effect_sink.emit_effect(name, value)
