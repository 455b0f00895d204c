structure:
  mass: [100000.0, 100000.0]
  stiffness: [200000000.0, 200000000.0]
  model: shear
excitation: ground
sensors:
  rate: 60.0
  unit: m/s2
  floors:
    1: [floor1]
    2: [floor2]
  ground: [ground]
simulated: true
