class_name TickbackChat
extends TickbackData
## One chat message, as delivered by [signal TickbackConnection.chat_received].
##
## The sender receives a copy of the message too.

## The groups that a message can be sent to.
enum Audience {
	EVERYONE,  ## Everyone in the room.
	TEAM,  ## The sender's team.
	SPECTATORS,  ## The spectators only.
}

## The sender's id.
var from: int
## The sender's name.
var name: String
## The message. Another user wrote this text, so never display it as BBCode.
var text: String
## The group that received the message.
var audience: Audience
