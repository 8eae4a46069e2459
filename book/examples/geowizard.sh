# GeoWizard pins old versions of PyTorch and diffusers, so it runs in an environment of its own.
mdnb data export glassrooms --book --out shown

git clone https://github.com/fuxiao0719/GeoWizard
conda create -y -n geowizard python=3.9
conda run -n geowizard pip install -r GeoWizard/requirements.txt
for prompt in $(ls shown); do
  conda run -n geowizard --cwd GeoWizard/geowizard python run_infer.py --domain indoor --seed 0 \
    --input_dir "$PWD/shown/$prompt" --output_dir "$PWD/geo/$prompt"
  mkdir -p geo-maps && mv "geo/$prompt/depth_npy" "geo-maps/$prompt"
done

mdnb build --model 'geowizard=maps:geo-maps#farther'
