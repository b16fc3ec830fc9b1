class_name TickbackRollbackStats
extends TickbackData
## What a [TickbackRollback] has counted since it joined.

## Confirmed.
var frames: int
## How often a guess was wrong.
var rollbacks: int
## The most frames that one simulated again.
var max_rollback: int
## Ticks in which the game could not advance.
var stalls: int
## The local player's inputs that came late, and that the server filled in.
var replaced_inputs: int
## How often it was told that two clients' states differ.
var desyncs: int
