structure:
  mass: [6.0, 5.0, 5.0, 4.0]
  stiffness: [9000.0, 8000.0, 7000.0, 5000.0]
  height: [4.5, 3.0, 3.0, 3.0]
excitation: ground
sensors:
  rate: 50.0
  unit: m/s2
  floors:
    1: [floor1]
    2: [floor2]
    3: [floor3]
    4: [floor4]
  ground: [ground]
simulated: true
