// The GLSL source of the renderer's four programs. Each export is a pair of a vertex shader and a fragment shader,
// which renderer.js compiles. There are no textures apart from the shadow map: every surface is procedural.

/**
 * The start of every shader. `toClip` and `toSun` take world space to the clip spaces of the camera and of the shadow
 * map. `eye` is the camera's position, and `sun` is the unit vector towards the sun.
 */
const PRELUDE = `#version 300 es
precision highp float;
precision highp sampler2DShadow;
uniform mat4 toClip;
uniform mat4 toSun;
uniform vec3 eye;
uniform vec3 sun;
`;

/**
 * The lighting that the fragment shaders share. `shadowTexel` is the size of a shadow map texel in metres, and `haze`
 * is the density of the distance fog.
 */
const LIGHTING = `
uniform sampler2DShadow shadows;
uniform float shadowTexel;
uniform float haze;
out vec4 pixel;
const vec3 HORIZON = vec3(0.93, 0.80, 0.70);

// Returns the strength of direct sunlight on a surface, from 0 to 1. A point outside the shadow map is unshadowed.
float sunlight(vec3 position, vec3 normal) {
  vec3 place = (toSun * vec4(position + normal * shadowTexel * 2.0, 1.0)).xyz * 0.5 + 0.5;
  float facing = dot(normal, sun);
  if (facing <= 0.0) return 0.0;
  return facing * (any(greaterThan(abs(place - 0.5), vec3(0.5))) ? 1.0 : texture(shadows, place - vec3(0, 0, 0.0004)));
}

// Returns a surface's colour under the sun and the sky's ambient light.
vec3 applyLighting(vec3 colour, vec3 position, vec3 normal) {
  vec3 ambient = mix(vec3(0.46, 0.43, 0.45), vec3(0.58, 0.64, 0.78), normal.y * 0.5 + 0.5) + 0.06 * normal.x;
  return colour * (ambient + vec3(0.72, 0.58, 0.36) * sunlight(position, normal));
}

// Fades a colour towards the horizon's colour with distance from the eye.
vec3 applyHaze(vec3 colour, vec3 position) {
  return mix(colour, HORIZON * 0.9, 0.7 * (1.0 - exp(-distance(position, eye) * haze)));
}
`;

/** Transforms a mesh that is moved by `offset`. `creases` holds the distance to each of the triangle's three edges. */
const MESH_VERTEX = `${PRELUDE}
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 cornerNormal;
layout(location = 2) in vec3 cornerCreases;
uniform vec3 offset;
out vec3 local, faceNormal, creases;
void main() {
  local = corner;
  faceNormal = cornerNormal;
  creases = cornerCreases;
  gl_Position = toClip * vec4(corner + offset, 1.0);
}`;

/** Draws only a mesh's depth, for the shadow map. */
export const SHADOW = [MESH_VERTEX, `${PRELUDE}void main() {}`];

/**
 * Draws the level, a lift or a door as tiled concrete with outlined creases, tinted near each team's base. A crease is
 * an edge that no coplanar face shares. `homes` and `homeColours` are the two bases' positions and colours.
 */
export const MESH = [
  MESH_VERTEX,
  `${PRELUDE}${LIGHTING}
in vec3 local, faceNormal, creases;
uniform vec3 offset;
uniform vec3 colour;
uniform vec3 homes[2];
uniform vec3 homeColours[2];
void main() {
  vec3 position = local + offset;
  vec3 normal = faceforward(faceNormal, position - eye, faceNormal);
  // Lay a grid of tiles over the plane that the face is most nearly parallel to.
  vec3 facing = abs(normal);
  bool isFloor = facing.y > 0.7;
  vec2 place = isFloor ? local.xz : facing.x > facing.z ? local.zy : local.xy;
  vec2 size = isFloor ? vec2(2.0) : vec2(2.0, 1.0);
  vec2 blur = fwidth(place) + 0.001;
  vec2 seams = abs(fract(place / size + 0.5) - 0.5) * size;
  vec2 lines = (1.0 - smoothstep(vec2(0.0), blur + 0.02, seams)) * min(vec2(1.0), 0.04 / blur);
  vec2 tile = floor(place / size + 0.001);
  float wear = fract(dot(tile, vec2(0.37, 0.61)) + tile.x * tile.y * 0.13);

  // "along" runs from -1 on the first team's base to 1 on the second team's base.
  vec3 baseToBase = homes[1] - homes[0];
  float along = dot(position - homes[0], baseToBase) / max(dot(baseToBase, baseToBase), 0.001) * 2.0 - 1.0;
  float tintStrength = dot(baseToBase, baseToBase) > 0.0 ? smoothstep(0.15, 0.7, abs(along)) : 0.0;
  vec3 team = along < 0.0 ? homeColours[0] : homeColours[1];

  vec3 paint = colour * (isFloor ? vec3(0.74, 0.75, 0.78) : vec3(1.0)) * (0.96 + 0.07 * wear);
  paint = mix(paint, team, tintStrength * (isFloor ? 0.07 : mod(tile.y, 4.0) == 1.0 ? 0.7 : 0.12));
  paint *= 1.0 - 0.22 * max(lines.x, lines.y);
  // Darken the surface near a crease, and draw a line on the crease itself.
  float crease = min(creases.x, min(creases.y, creases.z));
  float creaseBlur = min(fwidth(crease), 1.0) + 0.001;
  paint *= mix(0.86, 1.0, smoothstep(0.0, 0.6, crease));
  paint = mix(paint, paint * 0.55, (1.0 - smoothstep(0.03, 0.03 + creaseBlur, crease)) * min(1.0, 0.06 / creaseBlur));
  pixel = vec4(applyHaze(applyLighting(paint, position, normal), position), 1.0);
}`,
];

/**
 * Draws instanced capsules and boxes. An instance runs from `a.xyz` to `b.xyz`. The two `w` values are a capsule's
 * radii, or half a box's width and height. `form` holds the glow (0 is shaded, 1 is unlit), the rim fade (1 fades the
 * outline, -1 the middle), the roundness (a cap's depth over its radius, or 0 for a box) and the yaw in radians.
 * `corner.w` says which end a vertex belongs to.
 */
export const SOLID = [
  `${PRELUDE}
layout(location = 0) in vec4 corner;
layout(location = 1) in vec3 cornerNormal;
layout(location = 2) in vec4 a;
layout(location = 3) in vec4 b;
layout(location = 4) in vec4 colour;
layout(location = 5) in vec4 form;
out vec3 position, smoothNormal;
out vec4 paint;
out vec2 glowAndRim;
void main() {
  float roundness = form.z, yaw = form.w;
  vec3 axis = distance(a.xyz, b.xyz) > 0.0001 ? normalize(b.xyz - a.xyz) : vec3(0, 1, 0);
  vec3 side = abs(axis.y) > 0.9999 ? vec3(cos(yaw), 0, -sin(yaw)) : normalize(cross(vec3(0, 1, 0), axis));
  mat3 axes = mat3(side, cross(axis, side), axis);
  vec3 size = roundness > 0.0 ? mix(a.w, b.w, corner.w) * vec3(1, 1, roundness) : vec3(a.w, b.w, 0);
  position = mix(a.xyz, b.xyz, corner.w) + axes * (corner.xyz * size);
  smoothNormal = axes * normalize(cornerNormal / vec3(1, 1, roundness > 0.0 ? roundness : 1.0));
  paint = colour;
  glowAndRim = form.xy;
  gl_Position = toClip * vec4(position, 1.0);
}`,
  `${PRELUDE}${LIGHTING}
in vec3 position, smoothNormal;
in vec4 paint;
in vec2 glowAndRim;
void main() {
  vec3 normal = normalize(smoothNormal), towardsEye = normalize(eye - position);
  float facing = clamp(dot(normal, towardsEye), 0.0, 1.0);
  float shine = pow(max(dot(normal, normalize(towardsEye + sun)), 0.0), 40.0) * 0.25 + pow(1.0 - facing, 3.0) * 0.16;
  vec3 shaded = applyHaze(applyLighting(paint.rgb * 1.15, position, normal) + shine, position);
  float fade = glowAndRim.y >= 0.0 ? mix(1.0, facing * facing, glowAndRim.y) : mix(1.0, 1.0 - 0.85 * facing, -glowAndRim.y);
  pixel = vec4(mix(shaded, paint.rgb, glowAndRim.x), paint.a * fade);
}`,
];

/** Draws a gradient, clouds and the sun, on one triangle that covers the screen at the far plane. */
export const SKY = [
  `${PRELUDE}
out vec3 viewRay;
void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  vec4 point = inverse(toClip) * vec4(corner, 0.9, 1.0);
  viewRay = point.xyz / point.w - eye;
  gl_Position = vec4(corner, 1.0, 1.0);
}`,
  `${PRELUDE}${LIGHTING}
in vec3 viewRay;
void main() {
  vec3 towards = normalize(viewRay);
  float up = max(towards.y, 0.0), sunAlignment = max(dot(towards, sun), 0.0);
  vec3 sky = mix(mix(HORIZON, vec3(0.48, 0.64, 0.86), smoothstep(0.0, 0.3, up)), vec3(0.17, 0.31, 0.62), up);
  vec2 cloudPosition = towards.xz / (up + 0.25);
  float cloud = sin(cloudPosition.x * 2.1 + sin(cloudPosition.y * 3.3)) * sin(cloudPosition.y * 4.7 + 1.5 * sin(cloudPosition.x * 1.3));
  sky = mix(sky, vec3(1.0, 0.93, 0.88), 0.3 * smoothstep(0.25, 1.0, cloud) * smoothstep(0.03, 0.2, up));
  sky += vec3(1.0, 0.75, 0.45) * (0.3 * pow(sunAlignment, 12.0) + smoothstep(0.9990, 0.9996, sunAlignment));
  pixel = vec4(mix(sky, HORIZON * 0.6, smoothstep(0.0, 0.3, -towards.y)), 1.0);
}`,
];
