class_name TickbackPlayer
extends TickbackData
## The identity of a player in the room, whether alive or dead.
##
## [method TickbackConnection.get_players] lists the players. For a player's position, see
## [TickbackBody].

## The player's id, which is a slot in the room. After the player leaves, a new player can get the
## same id.
var id: int
## The player's name. Another user wrote this text, so never display it as BBCode.
var name: String
## The player's team, counting from 0, or -1 in a room without teams.
var team: int = -1
## Whether the player is a bot that the server runs.
var is_bot: bool
