class_name TickbackDesync
extends TickbackData
## The states that two players of a rollback game had in the first frame that differed.

## The first frame that differed.
var frame: int
## The ids of the two players. In a live match, this client's own player is first. A recording has
## only one player here if the other player did not send its state.
var players: PackedInt32Array
## The state that each of the [member players] saved. A state of over 64 KiB is null.
var states: Array
## A sentence that names the first value that differs.
var difference: String
