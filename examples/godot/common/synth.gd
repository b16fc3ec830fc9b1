extends RefCounted
## Synthesises sound effects, so that the samples need no audio files.
##
## The samples' scripts call [method sweep] once for each sound, and keep the resulting stream.

const SAMPLE_RATE_HZ: int = 22050
const BYTES_PER_SAMPLE: int = 2
const FADE_IN_SAMPLES: float = 40.0
const AMPLITUDE: int = 9000


## Returns a tone that lasts for [param seconds], slides in pitch from [param from_hz] to
## [param to_hz], and fades out. [param noise_share] blends from a pure tone (0) to pure noise (1).
static func sweep(
	seconds: float, from_hz: float, to_hz: float, noise_share: float = 0.0
) -> AudioStream:
	var sample_count: int = int(seconds * SAMPLE_RATE_HZ)
	var bytes: PackedByteArray = []
	bytes.resize(sample_count * BYTES_PER_SAMPLE)
	var phase: float = 0.0
	var filtered_noise: float = 0.0
	for sample: int in sample_count:
		var progress: float = float(sample) / sample_count
		var hertz: float = lerpf(from_hz, to_hz, progress)
		phase += TAU * hertz / SAMPLE_RATE_HZ
		# A low-pass filter makes the noise duller at a lower pitch.
		filtered_noise = lerpf(filtered_noise, randf_range(-2, 2), minf(hertz / 1200, 0.6))
		var loudness: float = minf(sample / FADE_IN_SAMPLES, 1.0) * pow(1 - progress, 2)
		var value: float = lerpf(sin(phase), filtered_noise, noise_share) * loudness * AMPLITUDE
		bytes.encode_s16(sample * BYTES_PER_SAMPLE, int(value))
	var stream: AudioStreamWAV = AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = SAMPLE_RATE_HZ
	stream.data = bytes
	return stream


## Plays [param stream] without a position in the world, using a temporary child of [param parent].
## Returns that child.
static func play(stream: AudioStream, parent: Node) -> AudioStreamPlayer:
	var player: AudioStreamPlayer = AudioStreamPlayer.new()
	player.stream = stream
	player.autoplay = true
	player.finished.connect(player.queue_free)
	parent.add_child(player)
	return player
