class_name TickbackPlayer
extends TickbackData
## A player in the room, alive or not.

## Its slot, which another player can have once it has left.
var id: int
## Another user's text: never show it as BBCode.
var name: String
## From 0, or -1 with no teams.
var team: int = -1
## Whether it is one of the server's own bots.
var is_bot: bool
