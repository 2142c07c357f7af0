// Checks the files that sample_exports.py wrote into a folder. Khronos's validator reads each glTF file. Then three.js
// plays each GLB and FBX, and three-vrm each VRMA, and the bones and meshes must be where Blender showed them.
import fs from "node:fs";
import path from "node:path";
import { createVRMAnimationHumanoidTracks, VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import { VRMHumanoid } from "@pixiv/three-vrm";
import validator from "gltf-validator";
import { AnimationClip, AnimationMixer, Box3, Group, PropertyBinding, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const TOLERANCE = 0.002; // Metres.
// Folding the upper chest into the chest moves the shoulders a little.
const VRM_TOLERANCE = 0.01;

const folder = process.argv[2];
const shown = JSON.parse(fs.readFileSync(path.join(folder, "shown.json")));
const bytes = (name) => new Uint8Array(fs.readFileSync(path.join(folder, name)));
const loadGltf = (name) =>
  new GLTFLoader().register((parser) => new VRMAnimationLoaderPlugin(parser)).parseAsync(bytes(name).buffer, "");
const find = (root, name) => root.getObjectByName(PropertyBinding.sanitizeNodeName(name));

async function load(name) {
  if (name.endsWith(".glb")) {
    const { scene, animations } = await loadGltf(name);
    return { root: scene, clip: AnimationClip.findByName(animations, shown.clip) };
  }
  if (name.endsWith(".fbx")) {
    const model = new FBXLoader().parse(bytes(name).buffer, "");
    const root = new Group().add(model);
    root.scale.setScalar(model.userData.unitScaleFactor / 100);
    return { root, clip: AnimationClip.findByName(model.animations, shown.clip) };
  }
  const { scene: root } = await loadGltf("godot.glb"); // The avatar. Like many, it has no upperChest.
  root.updateMatrixWorld(true);
  const bones = Object.entries(shown.humanBones).map(([bone, node]) => [bone, { node: find(root, node) }]);
  const humanoid = new VRMHumanoid(Object.fromEntries(bones));
  root.add(humanoid.normalizedHumanBonesRoot);
  const tracks = createVRMAnimationHumanoidTracks((await loadGltf(name)).userData.vrmAnimations[0], humanoid, "1");
  const clip = new AnimationClip("", -1, [...tracks.translation.values(), ...tracks.rotation.values()]);
  return { root, clip, humanoid };
}

function worstError({ root, clip, humanoid }, withMeshes) {
  const mixer = new AnimationMixer(root);
  mixer.clipAction(clip).play();
  const errors = [];
  for (const { time, bones, meshes } of shown.moments) {
    mixer.setTime(time);
    humanoid?.update();
    root.updateMatrixWorld(true);
    const compare = (ours, theirs) => errors.push(ours.distanceTo(new Vector3(...theirs)));
    for (const [name, head] of Object.entries(bones)) compare(find(root, name).getWorldPosition(new Vector3()), head);
    for (const [name, [min, max]] of withMeshes ? Object.entries(meshes) : []) {
      const box = new Box3().setFromObject(find(root, name), true);
      compare(box.min, min);
      compare(box.max, max);
    }
  }
  return Math.max(...errors);
}

for (const name of fs.readdirSync(folder).filter((each) => /\.(glb|fbx|vrma)$/.test(each))) {
  if (!name.endsWith(".fbx")) {
    const { issues } = await validator.validateBytes(bytes(name), { maxIssues: 50 });
    console.log(`${name}: the validator finds ${issues.numErrors} errors and ${issues.numWarnings} warnings`);
    for (const { severity, pointer, message } of issues.messages) {
      if (severity < 2) console.log(`  ${pointer}: ${message}`);
    }
    if (issues.numErrors) process.exitCode = 1;
  }
  const isVrma = name.endsWith(".vrma");
  const error = worstError(await load(name), !isVrma && !name.startsWith("no_mesh"));
  console.log(`${name}: ${isVrma ? "three-vrm" : "three.js"} plays it within ${(1000 * error).toFixed(2)} mm`);
  if (!(error < (isVrma ? VRM_TOLERANCE : TOLERANCE))) process.exitCode = 1;
}
