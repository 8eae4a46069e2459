# Train the glass finder, choose its thresholds, and score it. Run this in a checkout.
# NYU holds nyu_images/N.jpg and nyu_labels40/N.png. FRAMES lists the numbers of its 654 test
# frames, from 0. The run is seeded, but another processor gives slightly different weights.
mdnb data render --part train --scenes 80 --width 448 --out renders
mdnb data render --seed 1 --scenes 30 --width 384 --samples 4 --out rooms-rough
mdnb data render --seed 2 --scenes 12 --width 320 --samples 16 --out rooms-fine
cd tools/measurements
python train_finder.py --nyu NYU --nyu-test FRAMES --coco COCO --wallpapers WALLPAPERS --cache CACHE ../../renders ../../rooms-rough ../../rooms-fine
python finder_thresholds.py --gdd GDD --nyu NYU --nyu-test FRAMES --outdoors BSDS500/train
python score_finder.py --nyu NYU --nyu-test FRAMES --outdoors BSDS500/val
