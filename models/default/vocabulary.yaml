# The labels of the default model. docs/default-model.md describes the format.
#
# Parents and exclusive groups are hard rules about a whole photo, so list only what always holds:
# a dog is an animal, a teddy bear is not, and a dog does not rule out a cat.

exclusive:
  - [indoor, outdoor]
  - [day, night]
  - [spring, summer, autumn, winter]
  - [overexposed, underexposed]
  - [black and white, colorful]
  - [black and white, blue sky]
  - [blank, black and white]
  - [blank, grainy]
  - [blank, underexposed]

labels:
  # People
  person:
    aliases: [people, persons, human, humans]
    fitted: true
    prompts: [a photo of a person, a photo of people, a photo of a man, a photo of a woman]
  man: {aliases: [men, male], parents: person, fitted: true}
  woman: {aliases: [women, female], parents: person, fitted: true}
  child: {aliases: [children, kid, kids], parents: person}
  baby:
    aliases: [babies, infant, newborn]
    parents: child
    prompts: [a photo of a baby, a photo of a human infant]
  crowd: {aliases: [crowds, audience], parents: person, prompts: a photo of a crowd of people}
  group photo:
    aliases: [group, group of people]
    parents: person
    prompts: a group photo of several people posing
  couple: {aliases: couples, parents: person, prompts: a photo of a couple together}
  portrait:
    aliases: [portraits, headshot]
    parents: person
    fitted: true
    prompts: [a portrait photo of a person, a close-up of a person's face]
  selfie: {aliases: selfies, parents: person}
  bride: {aliases: brides, parents: person}
  musician:
    aliases: musicians
    parents: person
    prompts: [a photo of a musician, a musician playing an instrument]
  singer: {aliases: singers, parents: person, prompts: a singer with a microphone}
  dancer: {aliases: [dancers, dancing, dance], parents: person, prompts: a photo of people dancing}
  cyclist:
    aliases: [cyclists, cycling, biking]
    parents: person
    prompts: a person riding a bicycle
  police officer: {aliases: police, parents: person}
  firefighter: {aliases: firefighters, parents: person}
  soldier: {aliases: [soldiers, military], parents: person}
  chef: {aliases: [chefs, cook], parents: person}
  clown: {aliases: clowns, parents: person}
  face: {aliases: faces, prompts: a photo of a human face}
  smile: {aliases: [smiling, laughing], prompts: a photo of a smiling person}
  hand: {aliases: hands, prompts: a close-up of a hand}
  foot: {aliases: feet, prompts: a close-up of feet}
  eye: {aliases: eyes, prompts: a close-up of an eye}
  beard: {aliases: beards, prompts: a man with a beard}
  tattoo: {aliases: tattoos}
  kiss: {aliases: kissing, prompts: a photo of people kissing}
  hug: {aliases: hugging, prompts: a photo of people hugging}
  sleeping: {aliases: asleep, prompts: [a photo of someone sleeping, a photo of a sleeping pet]}

  # Clothes and things people carry
  hat: {aliases: [hats, cap]}
  helmet: {aliases: helmets}
  glasses:
    aliases: [eyeglasses, spectacles]
    prompts: [a person wearing eyeglasses, a pair of eyeglasses]
  sunglasses:
  tie: {aliases: [ties, necktie], prompts: [a photo of a necktie, a man wearing a tie]}
  suit: {aliases: suits, prompts: a person wearing a suit}
  dress: {aliases: dresses}
  t-shirt: {aliases: [t-shirts, tshirt]}
  jacket: {aliases: [jackets, coat]}
  sweater: {aliases: [sweaters, jumper]}
  jeans:
  scarf: {aliases: scarves}
  glove: {aliases: gloves}
  sock: {aliases: socks}
  shoe: {aliases: [shoes, footwear]}
  boot: {aliases: boots, parents: shoe, prompts: a photo of boots}
  sneaker: {aliases: [sneakers, trainers], parents: shoe}
  sandal: {aliases: [sandals, flip-flops], parents: shoe}
  high heels: {parents: shoe}
  swimsuit: {aliases: [swimsuits, swimwear]}
  uniform: {aliases: uniforms, prompts: people wearing uniforms}
  costume: {aliases: costumes}
  mask: {aliases: masks}
  jewelry: {aliases: jewellery}
  necklace: {aliases: necklaces, parents: jewelry}
  ring:
    aliases: rings
    parents: jewelry
    prompts: [a silver ring with a gemstone, a gold wedding ring]
  earring: {aliases: earrings, parents: jewelry}
  watch: {aliases: [watches, wristwatch], prompts: a photo of a wristwatch}
  bag: {aliases: bags}
  backpack: {aliases: [backpacks, rucksack], parents: bag}
  handbag: {aliases: [handbags, purse], parents: bag}
  suitcase: {aliases: [suitcases, luggage]}
  wallet: {aliases: wallets}
  umbrella: {aliases: umbrellas}

  # Animals
  animal:
    aliases: animals
    fitted: true
    prompts: [a photo of an animal, a photo of a pet, a photo of wildlife]
  dog: {aliases: dogs, parents: animal}
  puppy: {aliases: puppies, parents: dog}
  cat: {aliases: cats, parents: animal}
  kitten: {aliases: kittens, parents: cat}
  horse: {aliases: [horses, pony], parents: animal}
  cow: {aliases: [cows, cattle], parents: animal}
  sheep: {aliases: lamb, parents: animal}
  goat: {aliases: goats, parents: animal}
  pig: {aliases: pigs, parents: animal}
  donkey: {aliases: donkeys, parents: animal}
  llama: {aliases: [llamas, alpaca], parents: animal}
  camel: {aliases: camels, parents: animal}
  rabbit: {aliases: [rabbits, bunny], parents: animal}
  hamster: {aliases: hamsters, parents: animal}
  guinea pig: {aliases: guinea pigs, parents: animal}
  rat: {aliases: [rats, rodent], parents: animal}
  squirrel: {aliases: squirrels, parents: animal}
  hedgehog: {aliases: hedgehogs, parents: animal}
  deer: {parents: animal}
  moose: {parents: animal}
  antelope: {aliases: [antelopes, gazelle], parents: animal}
  bison: {aliases: buffalo, parents: animal}
  fox: {aliases: foxes, parents: animal}
  wolf: {aliases: wolves, parents: animal}
  raccoon: {aliases: raccoons, parents: animal}
  otter: {aliases: otters, parents: animal}
  meerkat: {aliases: meerkats, parents: animal}
  bear:
    aliases: bears
    parents: animal
    prompts: [a photo of a wild bear, a photo of a brown bear]
  polar bear: {aliases: polar bears, parents: bear}
  panda: {aliases: pandas, parents: animal}
  koala: {aliases: koalas, parents: animal}
  kangaroo: {aliases: kangaroos, parents: animal}
  lion: {aliases: lions, parents: animal}
  tiger: {aliases: tigers, parents: animal}
  leopard: {aliases: [leopards, cheetah], parents: animal}
  elephant: {aliases: elephants, parents: animal}
  giraffe: {aliases: giraffes, parents: animal}
  zebra: {aliases: zebras, parents: animal}
  rhinoceros: {aliases: rhino, parents: animal}
  hippopotamus: {aliases: hippo, parents: animal}
  seal:
    aliases: [seals, sea lion]
    parents: animal
    prompts: [a photo of a seal, a photo of sea lions]
  dolphin: {aliases: dolphins, parents: animal}
  whale: {aliases: whales, parents: animal}
  bird: {aliases: birds, parents: animal}
  chicken:
    aliases: [chickens, hen, rooster]
    parents: bird
    prompts: [a photo of a hen, a photo of a rooster]
  duck: {aliases: ducks, parents: bird}
  goose: {aliases: geese, parents: bird}
  swan: {aliases: swans, parents: bird}
  seagull: {aliases: [seagulls, gull], parents: bird}
  pigeon: {aliases: [pigeons, dove], parents: bird}
  crow: {aliases: [crows, raven], parents: bird}
  sparrow: {aliases: sparrows, parents: bird}
  owl: {aliases: owls, parents: bird}
  eagle: {aliases: [eagles, hawk, bird of prey], parents: bird}
  parrot: {aliases: parrots, parents: bird}
  hummingbird: {aliases: hummingbirds, parents: bird}
  heron: {aliases: [herons, egret], parents: bird}
  pelican: {aliases: pelicans, parents: bird}
  flamingo: {aliases: flamingos, parents: bird}
  peacock: {aliases: peacocks, parents: bird}
  penguin: {aliases: penguins, parents: bird}
  ostrich: {aliases: ostriches, parents: bird}
  fish: {aliases: fishes, parents: animal}
  shark: {aliases: sharks, parents: fish}
  goldfish: {parents: fish}
  jellyfish: {parents: animal}
  starfish: {parents: animal}
  octopus: {parents: animal}
  crab: {aliases: crabs, parents: animal}
  snail: {aliases: snails, parents: animal}
  frog: {aliases: [frogs, toad], parents: animal}
  reptile: {aliases: reptiles, parents: animal}
  lizard: {aliases: lizards, parents: reptile}
  snake: {aliases: snakes, parents: reptile}
  turtle: {aliases: [turtles, tortoise], parents: reptile}
  crocodile: {aliases: [crocodiles, alligator], parents: reptile}
  spider: {aliases: spiders, parents: animal}
  insect: {aliases: [insects, bug], parents: animal}
  butterfly: {aliases: butterflies, parents: insect}
  bee: {aliases: bees, parents: insect}
  dragonfly: {aliases: dragonflies, parents: insect}
  ladybug: {aliases: [ladybugs, ladybird], parents: insect}
  beetle: {aliases: beetles, parents: insect, prompts: a photo of a beetle insect}
  ant: {aliases: ants, parents: insect}
  grasshopper: {aliases: grasshoppers, parents: insect}
  caterpillar: {aliases: caterpillars, parents: insect, prompts: a photo of a caterpillar larva}
  spider web: {aliases: [spider webs, cobweb]}
  feather: {aliases: feathers}
  nest: {aliases: nests}
  seashell: {aliases: [seashells, shell]}
  coral: {aliases: coral reef}

  # Plants
  plant:
    aliases: [plants, plant life, vegetation, greenery]
    fitted: true
    prompts: [a photo of plants, a photo of green vegetation]
  tree:
    aliases: trees
    parents: plant
    fitted: true
    prompts: [a photo of trees, a photo of a tree]
  palm tree: {aliases: [palm trees, palm], parents: tree}
  pine tree: {aliases: [pine trees, conifer], parents: tree}
  grass: {aliases: lawn, parents: plant, prompts: [a photo of grass, a grassy lawn]}
  leaf: {aliases: [leaves, foliage], parents: plant, prompts: a photo of leaves}
  bush: {aliases: [bushes, shrub, hedge], parents: plant}
  potted plant: {aliases: [potted plants, houseplant, pottedplant], parents: plant}
  cactus: {aliases: cacti, parents: plant}
  fern: {aliases: ferns, parents: plant}
  moss: {parents: plant}
  bamboo: {parents: plant}
  flower: {aliases: [flowers, blossom, bloom], parents: plant, fitted: true}
  rose: {aliases: roses, parents: flower}
  tulip: {aliases: tulips, parents: flower}
  sunflower: {aliases: sunflowers, parents: flower}
  daisy: {aliases: daisies, parents: flower}
  orchid: {aliases: orchids, parents: flower}
  lily: {aliases: lilies, parents: flower}
  water lily: {aliases: lotus, parents: flower}
  poppy: {aliases: poppies, parents: flower}
  daffodil: {aliases: daffodils, parents: flower}
  dandelion: {aliases: dandelions, parents: flower}
  lavender: {parents: flower}
  cherry blossom: {aliases: [cherry blossoms, sakura], parents: flower}
  bouquet: {aliases: bouquets, parents: flower}
  mushroom: {aliases: [mushrooms, fungus]}

  # Food and drink
  food: {aliases: meal, fitted: true, prompts: [a photo of food, a photo of a meal]}
  fruit: {aliases: fruits, parents: food}
  apple: {aliases: apples, parents: fruit, prompts: [a photo of apples, an apple fruit]}
  banana: {aliases: bananas, parents: fruit}
  orange: {aliases: oranges, parents: fruit, prompts: [a photo of oranges, an orange citrus fruit]}
  lemon: {aliases: lemons, parents: fruit}
  strawberry: {aliases: strawberries, parents: fruit}
  berry: {aliases: berries, parents: fruit}
  cherry: {aliases: cherries, parents: fruit, prompts: a photo of cherries}
  grape: {aliases: grapes, parents: fruit}
  peach: {aliases: peaches, parents: fruit}
  pear: {aliases: pears, parents: fruit}
  pineapple: {aliases: pineapples, parents: fruit}
  watermelon: {aliases: watermelons, parents: fruit}
  vegetable: {aliases: [vegetables, veggies], parents: food}
  broccoli: {parents: vegetable}
  carrot: {aliases: carrots, parents: vegetable}
  tomato: {aliases: tomatoes, parents: vegetable}
  potato: {aliases: potatoes, parents: vegetable}
  bell pepper: {aliases: [bell peppers, pepper], parents: vegetable}
  onion: {aliases: onions, parents: vegetable}
  corn: {parents: vegetable, prompts: a photo of corn on the cob}
  pumpkin: {aliases: pumpkins, parents: vegetable}
  salad: {aliases: salads, parents: food}
  soup: {aliases: soups, parents: food}
  bread: {parents: food}
  bagel: {aliases: bagels, parents: food}
  croissant: {aliases: croissants, parents: food}
  sandwich: {aliases: sandwiches, parents: food}
  hamburger: {aliases: [hamburgers, burger], parents: food}
  hot dog:
    aliases: [hot dogs, hotdog]
    parents: food
    prompts: [a photo of a hot dog in a bun, a hotdog sausage with mustard]
  pizza: {aliases: pizzas, parents: food}
  french fries: {aliases: fries, parents: food}
  taco: {aliases: tacos, parents: food}
  pasta: {aliases: spaghetti, parents: food}
  noodles: {aliases: ramen, parents: food}
  rice: {parents: food}
  curry: {parents: food}
  sushi: {parents: food}
  dumpling: {aliases: dumplings, parents: food}
  meat: {parents: food}
  steak: {aliases: steaks, parents: meat}
  sausage: {aliases: sausages, parents: meat}
  fried chicken: {aliases: roast chicken, parents: meat}
  seafood: {parents: food}
  egg: {aliases: eggs, parents: food}
  cheese: {parents: food}
  pancake: {aliases: pancakes, parents: food}
  waffle: {aliases: waffles, parents: food}
  nuts: {parents: food}
  popcorn: {parents: food}
  breakfast: {parents: food}
  dessert: {aliases: desserts, parents: food}
  cake: {aliases: cakes, parents: dessert}
  birthday cake: {aliases: birthday cakes, parents: cake}
  cupcake: {aliases: [cupcakes, muffin], parents: dessert}
  donut: {aliases: [donuts, doughnut], parents: dessert}
  cookie: {aliases: [cookies, biscuit], parents: dessert}
  pie: {aliases: pies, parents: food}
  ice cream: {aliases: gelato, parents: dessert}
  chocolate: {aliases: chocolates, parents: food}
  candy: {aliases: sweets, parents: food}
  drink: {aliases: [drinks, beverage], prompts: [a drink in a glass, a beverage]}
  coffee: {parents: drink, prompts: [a cup of coffee, a cup of black coffee, a cappuccino]}
  tea: {parents: drink, prompts: a cup of tea}
  beer: {aliases: beers, parents: drink}
  wine: {parents: drink}
  cocktail: {aliases: cocktails, parents: drink}
  juice: {parents: drink}

  # Kitchen and table
  bottle: {aliases: bottles, prompts: [a photo of a bottle, a photo of bottles]}
  wine glass: {aliases: wine glasses}
  cup: {aliases: [cups, mug], prompts: [a photo of a cup, a photo of a mug, a drinking glass]}
  fork: {aliases: forks}
  knife: {aliases: knives}
  spoon: {aliases: spoons}
  chopsticks:
  bowl: {aliases: bowls}
  plate: {aliases: plates, prompts: a photo of a dinner plate}
  pan:
    aliases: [pans, frying pan, pot]
    prompts: [a photo of a cooking pot, a photo of a frying pan]
  teapot: {aliases: [teapots, kettle]}
  jar: {aliases: jars}
  jug: {aliases: [jugs, pitcher], prompts: a photo of a jug}
  microwave: {aliases: [microwaves, microwave oven]}
  oven: {aliases: [ovens, stove], prompts: [a photo of an oven, a photo of a kitchen stove]}
  toaster: {aliases: toasters}
  refrigerator: {aliases: [refrigerators, fridge]}
  coffee machine: {aliases: coffee machines}
  sink: {aliases: sinks}
  washing machine: {aliases: washing machines}

  # Home and office
  furniture:
  chair: {aliases: chairs, parents: furniture}
  couch: {aliases: [couches, sofa], parents: furniture}
  bed: {aliases: beds, parents: furniture}
  table: {aliases: tables, parents: furniture}
  dining table: {aliases: [dining tables, diningtable], parents: table}
  desk: {aliases: desks, parents: furniture}
  bench: {aliases: benches, parents: furniture}
  bookshelf: {aliases: [bookshelves, bookcase], parents: furniture}
  cabinet: {aliases: [cabinets, cupboard], parents: furniture}
  toilet: {aliases: toilets}
  bathtub: {aliases: [bathtubs, bath]}
  shower: {aliases: showers}
  toothbrush: {aliases: toothbrushes}
  hair drier: {aliases: [hair dryer, hairdryer], prompts: a photo of a hair dryer}
  towel: {aliases: towels}
  mirror: {aliases: mirrors, prompts: [a wall mirror, a rear-view mirror]}
  lamp: {aliases: lamps}
  chandelier: {aliases: chandeliers}
  light bulb: {aliases: light bulbs}
  lantern: {aliases: lanterns}
  candle: {aliases: candles}
  fireplace: {aliases: fireplaces}
  curtain: {aliases: curtains}
  pillow: {aliases: [pillows, cushion]}
  blanket: {aliases: blankets}
  rug: {aliases: [rugs, carpet]}
  vase: {aliases: vases}
  clock: {aliases: clocks}
  picture frame: {aliases: picture frames}
  basket: {aliases: baskets}
  box: {aliases: boxes, prompts: a photo of a cardboard box}
  trash can: {aliases: [trash cans, bin]}
  book: {aliases: books}
  newspaper: {aliases: newspapers}
  notebook: {aliases: notebooks, prompts: a photo of a paper notebook}
  pen: {aliases: [pens, pencil], prompts: [a photo of a pen, a photo of pencils]}
  scissors:
  key: {aliases: keys, prompts: a photo of door keys}
  padlock: {aliases: [padlocks, lock]}
  tool: {aliases: tools, prompts: a photo of hand tools}
  ladder: {aliases: ladders}
  rope: {aliases: ropes}
  chain: {aliases: chains}
  yarn: {aliases: knitting}
  sewing machine: {aliases: sewing machines}
  cosmetics: {aliases: makeup}
  medicine: {aliases: pills}
  money: {aliases: [cash, banknote]}
  coin: {aliases: coins, parents: money}
  gift: {aliases: [gifts, present], prompts: a photo of wrapped gifts}
  balloon: {aliases: balloons, prompts: a photo of party balloons}
  flag: {aliases: flags}
  trophy: {aliases: trophies}
  toy: {aliases: toys}
  stuffed animal: {aliases: [stuffed animals, plush toy], parents: toy}
  teddy bear: {aliases: [teddy bears, teddy], parents: stuffed animal}
  doll: {aliases: dolls, parents: toy}
  lego: {parents: toy}
  figurine: {aliases: [figurines, action figure]}
  board game: {aliases: board games}
  chess:
  playing cards:

  # Electronics and music
  computer: {aliases: computers}
  laptop: {aliases: laptops, parents: computer}
  tv:
    aliases: [television, tvmonitor, monitor]
    prompts: [a photo of a television, a photo of a computer monitor]
  keyboard: {aliases: [keyboards, computer keyboard], prompts: a photo of a computer keyboard}
  mouse: {aliases: computer mouse, prompts: a photo of a computer mouse}
  remote: {aliases: remote control, prompts: a photo of a remote control}
  cell phone: {aliases: [cell phones, phone, mobile phone, smartphone]}
  telephone: {aliases: telephones, prompts: a photo of a landline telephone}
  tablet: {aliases: tablets, prompts: a photo of a tablet computer}
  camera: {aliases: cameras}
  headphones:
  loudspeaker: {aliases: [loudspeakers, speaker]}
  microphone: {aliases: microphones}
  printer: {aliases: printers}
  typewriter: {aliases: typewriters}
  game controller: {aliases: [game controllers, gamepad]}
  circuit board: {aliases: circuit boards}
  robot: {aliases: robots}
  vinyl record: {aliases: [vinyl records, turntable]}
  musical instrument:
    aliases: [musical instruments, instrument]
    prompts: [musical instruments, a person playing a musical instrument]
  guitar: {aliases: guitars, parents: musical instrument}
  piano: {aliases: pianos, parents: musical instrument}
  violin: {aliases: violins, parents: musical instrument}
  drum: {aliases: drums, parents: musical instrument}
  trumpet: {aliases: trumpets, parents: musical instrument}
  saxophone: {aliases: saxophones, parents: musical instrument}

  # Vehicles
  vehicle:
    aliases: [vehicles, transport]
    fitted: true
    prompts: [a photo of a vehicle, a photo of cars, a photo of public transport]
  car: {aliases: [cars, automobile], parents: vehicle, fitted: true}
  taxi: {aliases: [taxis, cab], parents: car, prompts: a photo of a taxi cab}
  sports car: {aliases: [sports cars, race car], parents: car}
  classic car: {aliases: [classic cars, vintage car], parents: car}
  van: {aliases: vans, parents: vehicle}
  truck: {aliases: [trucks, lorry], parents: vehicle}
  fire truck: {aliases: [fire trucks, fire engine], parents: truck}
  ambulance: {aliases: ambulances, parents: vehicle}
  bus: {aliases: buses, parents: vehicle}
  camper: {aliases: [campers, motorhome], parents: vehicle, prompts: a photo of a camper van}
  tractor: {aliases: tractors, parents: vehicle}
  excavator: {aliases: [excavators, digger], parents: vehicle}
  motorcycle: {aliases: [motorcycles, motorbike], parents: vehicle}
  scooter: {aliases: scooters, parents: vehicle}
  bicycle: {aliases: [bicycles, bike], parents: vehicle}
  train: {aliases: [trains, locomotive], parents: vehicle}
  tram: {aliases: [trams, streetcar], parents: vehicle}
  airplane:
    aliases: [airplanes, aeroplane, plane, aircraft]
    parents: vehicle
    prompts: [a photo of an airplane, a photo of an aircraft]
  helicopter: {aliases: helicopters, parents: vehicle}
  hot air balloon: {aliases: hot air balloons, parents: vehicle}
  rocket: {aliases: rockets, parents: vehicle}
  boat: {aliases: boats, parents: vehicle}
  sailboat: {aliases: [sailboats, sailing, yacht], parents: boat}
  ship:
    aliases: [ships, ferry]
    parents: boat
    prompts: [a photo of a large ship, a cargo ship, a cruise ship]
  kayak: {aliases: [kayaks, canoe], parents: boat}
  carriage: {aliases: carriages, parents: vehicle, prompts: a photo of a horse-drawn carriage}
  cable car: {aliases: [cable cars, ski lift], parents: vehicle}
  stroller: {aliases: [strollers, pram]}
  wheelchair: {aliases: wheelchairs}
  shopping cart: {aliases: shopping carts}
  wheel: {aliases: [wheels, tire]}
  dashboard: {aliases: dashboards, prompts: a photo of a car dashboard}
  engine: {aliases: engines}

  # Streets and buildings
  structure:
    aliases: structures
    fitted: true
    prompts: [a photo of man-made structures, a photo of buildings, a photo of a street]
  building:
    aliases: buildings
    parents: structure
    prompts: [a photo of a building, a photo of buildings]
  house: {aliases: houses, parents: building}
  skyscraper: {aliases: skyscrapers, parents: building}
  apartment building: {aliases: apartment buildings, parents: building}
  church: {aliases: [churches, cathedral], parents: building}
  temple: {aliases: [temples, pagoda], parents: building}
  mosque: {aliases: mosques, parents: building}
  castle: {aliases: castles, parents: building}
  palace: {aliases: palaces, parents: building}
  barn: {aliases: barns, parents: building}
  cabin: {aliases: [cabins, hut], parents: building, prompts: a photo of a wooden cabin}
  lighthouse: {aliases: lighthouses, parents: building}
  windmill: {aliases: windmills, parents: building}
  factory:
    aliases: [factories, industrial]
    parents: building
    prompts: [a photo of a factory, an industrial plant]
  greenhouse: {aliases: greenhouses, parents: building}
  architecture:
  tower: {aliases: towers, parents: structure}
  bridge: {aliases: bridges, parents: structure}
  ruins:
  pyramid: {aliases: pyramids}
  monument: {aliases: [monuments, memorial]}
  statue: {aliases: [statues, sculpture]}
  fountain: {aliases: fountains}
  arch: {aliases: arches}
  column: {aliases: [columns, pillar], prompts: a photo of stone columns}
  dome: {aliases: domes}
  roof: {aliases: [roofs, rooftop]}
  balcony: {aliases: balconies}
  window: {aliases: windows}
  door: {aliases: doors}
  stairs: {aliases: [staircase, steps]}
  wall: {aliases: walls}
  brick: {aliases: bricks}
  fence: {aliases: fences}
  gate: {aliases: gates}
  tunnel: {aliases: tunnels}
  pier: {aliases: [piers, dock, jetty]}
  crane: {aliases: cranes, prompts: [a photo of a construction crane, a photo of harbor cranes]}
  wind turbine: {aliases: wind turbines}
  solar panel: {aliases: solar panels}
  power line: {aliases: power lines}
  street light: {aliases: [street lights, lamp post]}
  traffic light: {aliases: traffic lights}
  fire hydrant: {aliases: [fire hydrants, hydrant]}
  parking meter: {aliases: parking meters}
  mailbox: {aliases: mailboxes}
  vending machine: {aliases: vending machines}
  sign: {aliases: signs, prompts: a photo of a sign}
  street sign: {aliases: [street signs, road sign, traffic sign], parents: sign}
  stop sign: {aliases: stop signs, parents: street sign}
  neon sign: {aliases: [neon signs, neon], parents: sign}
  billboard: {aliases: billboards, parents: sign}
  graffiti: {aliases: street art}
  road: {aliases: roads}
  highway: {aliases: [highways, motorway], parents: road}
  street: {aliases: streets, prompts: [a photo of a street, a photo of a city street]}
  alley: {aliases: alleys}
  sidewalk: {aliases: [sidewalks, pavement]}
  crosswalk: {aliases: crosswalks}
  path: {aliases: [paths, trail], prompts: a photo of a footpath}
  railway: {aliases: [railways, railroad, train tracks]}
  traffic: {prompts: a photo of road traffic}
  city: {aliases: [cities, urban], prompts: [a photo of a city, an urban scene]}
  skyline: {aliases: [skylines, cityscape], parents: city, prompts: a photo of a city skyline}
  village: {aliases: villages}
  suburb: {aliases: suburbs, prompts: a photo of a suburban house}

  # Places
  indoor:
    aliases: [indoors, inside, interior]
    fitted: true
    prompts: [a photo taken indoors, a photo taken inside a room]
  outdoor:
    aliases: [outdoors, outside]
    fitted: true
    prompts: [a photo taken outdoors, a photo taken outside]
  kitchen: {aliases: kitchens, parents: indoor}
  bedroom: {aliases: bedrooms, parents: indoor}
  bathroom: {aliases: bathrooms, parents: indoor}
  living room: {aliases: living rooms, parents: indoor}
  dining room: {aliases: dining rooms, parents: indoor}
  office: {aliases: offices, parents: indoor, prompts: a photo of an office room}
  classroom: {aliases: classrooms, parents: indoor}
  hallway: {aliases: [hallways, corridor], parents: indoor}
  library: {aliases: libraries}
  museum: {aliases: [museums, gallery]}
  gym: {aliases: gyms}
  hospital: {aliases: hospitals}
  laboratory: {aliases: lab}
  workshop: {aliases: workshops, prompts: a photo of a workshop with tools}
  garage: {aliases: garages}
  restaurant: {aliases: restaurants}
  cafe: {aliases: [cafes, coffee shop]}
  bar: {aliases: [bars, pub]}
  store: {aliases: [stores, shop], prompts: [a photo of a store, inside a shop]}
  supermarket: {aliases: [supermarkets, grocery store], parents: store}
  market: {aliases: markets}
  shopping mall: {aliases: [shopping malls, mall]}
  theater: {aliases: [theaters, theatre, cinema]}
  stage: {aliases: stages}
  stadium: {aliases: stadiums}
  airport: {aliases: airports}
  train station: {aliases: [train stations, station]}
  subway: {aliases: metro, prompts: a photo of a subway station}
  parking lot: {aliases: [parking lots, car park]}
  gas station: {aliases: gas stations}
  harbor: {aliases: [harbors, harbour, marina, port]}
  construction site: {aliases: [construction sites, construction]}
  park: {aliases: parks}
  garden: {aliases: gardens}
  playground: {aliases: playgrounds}
  swimming pool: {aliases: [swimming pools, pool]}
  amusement park: {aliases: [amusement parks, fairground]}
  ferris wheel: {aliases: ferris wheels}
  roller coaster: {aliases: roller coasters}
  carousel: {aliases: carousels}
  aquarium: {aliases: aquariums}
  cemetery: {aliases: graveyard}
  farm: {aliases: farms}
  vineyard: {aliases: vineyards}
  tent: {aliases: tents}

  # Scenery
  landscape:
    aliases: [landscapes, scenery]
    prompts: [a landscape photo, a photo of natural scenery]
  nature: {prompts: a nature photo}
  countryside: {aliases: rural}
  field: {aliases: [fields, meadow]}
  forest: {aliases: [forests, woods], parents: tree}
  jungle: {aliases: [jungles, rainforest], parents: forest, prompts: a tropical rainforest}
  mountain: {aliases: mountains}
  hill: {aliases: hills}
  valley: {aliases: valleys}
  canyon: {aliases: canyons}
  cliff: {aliases: cliffs}
  rock: {aliases: [rocks, stone], prompts: a photo of rocks}
  cave: {aliases: caves}
  volcano: {aliases: volcanoes}
  glacier: {aliases: [glaciers, iceberg]}
  desert: {aliases: deserts}
  sand: {prompts: a photo of sand}
  dune: {aliases: [dunes, sand dune], parents: sand}
  savanna: {aliases: savannah}
  beach: {aliases: beaches, parents: coast}
  coast: {aliases: [coasts, shore, seaside]}
  island: {aliases: islands}
  water: {fitted: true, prompts: [a photo of water, a photo of a body of water]}
  sea: {aliases: ocean, parents: water, prompts: [a photo of the sea, a photo of the ocean]}
  wave: {aliases: waves, parents: water, prompts: a photo of ocean waves}
  lake: {aliases: lakes, parents: water}
  pond: {aliases: ponds, parents: water}
  river: {aliases: [rivers, stream], parents: water}
  canal: {aliases: canals, parents: water}
  waterfall: {aliases: waterfalls, parents: water}
  swamp: {aliases: [swamps, marsh], parents: water}
  underwater: {parents: water, prompts: an underwater photo}
  puddle: {aliases: puddles, parents: water}
  water drop: {aliases: [water drops, droplet, dew], parents: water}
  reflection: {aliases: reflections}
  shadow: {aliases: shadows, prompts: [a shadow cast on the ground, a photo of shadows]}
  fire: {aliases: flame}
  campfire: {aliases: [campfires, bonfire], parents: fire}
  smoke:
  bubble: {aliases: bubbles, prompts: a photo of soap bubbles}
  wood: {aliases: wooden, prompts: [a wooden surface, wooden planks]}
  rust: {aliases: rusty}

  # Sky, weather, season and time of day
  sky:
    aliases: skies
    fitted: true
    prompts: [a photo of the sky, a photo with sky in the background]
  blue sky:
    aliases: clear sky
    parents: sky
    prompts: [blue sky, a photo with a blue sky in the background]
  cloud:
    aliases: [clouds, cloudy]
    parents: sky
    fitted: true
    prompts: [a photo of clouds, a cloudy sky]
  overcast: {parents: sky, prompts: a grey overcast sky}
  sunset:
    aliases: [sunsets, sunrise, dusk, dawn]
    parents: sky
    fitted: true
    prompts: [a photo of a sunset, a photo of a sunrise]
  stars: {aliases: [starry sky, milky way], parents: sky, prompts: a starry night sky}
  aurora: {aliases: northern lights, parents: sky}
  lightning: {parents: sky}
  sun: {prompts: a photo of the sun shining}
  moon: {prompts: a photo of the moon}
  rainbow: {aliases: rainbows}
  sunny: {aliases: sunshine, prompts: a photo taken on a sunny day}
  rain: {aliases: rainy, prompts: [a photo of rain, a rainy day]}
  storm: {aliases: [storms, stormy]}
  fog: {aliases: [foggy, mist], prompts: [a photo of fog, a misty day]}
  snow: {aliases: snowy, prompts: [a photo of snow, a snowy scene]}
  ice: {aliases: icicle}
  frost:
  snowman: {aliases: snowmen}
  spring: {aliases: springtime, prompts: a photo taken in springtime}
  summer: {prompts: a photo taken in summer}
  autumn: {aliases: fall, prompts: [a photo taken in autumn, autumn colors]}
  winter: {prompts: a photo taken in winter}
  day:
    aliases: [daytime, daylight]
    fitted: true
    prompts: [a photo taken outside in daylight, a photo taken during the day]
  night: {aliases: nighttime, fitted: true, prompts: [a photo taken at night, a night scene]}

  # Events and pastimes
  wedding: {aliases: weddings}
  birthday: {aliases: birthdays, prompts: a birthday party}
  party: {aliases: parties}
  graduation:
  christmas: {aliases: xmas}
  christmas tree: {aliases: christmas trees, parents: christmas}
  halloween:
  easter:
  fireworks: {aliases: firework}
  concert: {aliases: [concerts, live music]}
  festival: {aliases: [festivals, carnival]}
  parade: {aliases: parades}
  protest: {aliases: [protests, demonstration]}
  meeting: {aliases: [meetings, conference]}
  picnic: {aliases: picnics}
  barbecue: {aliases: [bbq, grill]}
  camping:
  hiking:
  fishing:
  cooking:
  reading: {prompts: a person reading}

  # Sport
  sport: {aliases: sports}
  soccer: {aliases: football, parents: sport}
  american football: {parents: sport}
  rugby: {parents: sport}
  basketball: {parents: sport}
  baseball: {parents: sport, prompts: a baseball game}
  cricket: {parents: sport, prompts: a cricket match}
  tennis: {parents: sport}
  volleyball: {parents: sport}
  golf: {parents: sport}
  hockey: {aliases: ice hockey, parents: sport}
  running: {aliases: [jogging, marathon], parents: sport, prompts: people running a race}
  swimming: {parents: sport}
  surfing: {parents: sport}
  scuba diving: {aliases: [diving, snorkeling], parents: sport}
  rowing: {parents: sport}
  skiing: {parents: sport}
  snowboarding: {parents: sport}
  ice skating: {parents: sport}
  skateboarding: {parents: sport}
  climbing: {aliases: rock climbing, parents: sport}
  horse riding:
    aliases: equestrian
    parents: [sport, person]
    prompts: [a person riding a horse, a rider on horseback]
  motor racing: {aliases: motorsport, parents: sport, prompts: race cars on a race track}
  boxing: {parents: sport}
  martial arts: {parents: sport}
  gymnastics: {parents: sport}
  yoga:
  parachute: {aliases: [parachutes, paragliding]}
  sports ball: {aliases: ball, prompts: [a photo of a ball, a soccer ball, a tennis ball]}
  frisbee: {aliases: frisbees}
  kite: {aliases: kites, prompts: [a photo of a kite on a string, flying a kite]}
  skis: {aliases: ski}
  snowboard: {aliases: snowboards}
  skateboard: {aliases: skateboards}
  surfboard: {aliases: surfboards}
  baseball bat: {aliases: baseball bats}
  baseball glove: {aliases: baseball gloves}
  tennis racket: {aliases: [tennis rackets, racket]}

  # Kind of picture
  screenshot:
    aliases: screenshots
    prompts:
      - a screenshot of a website
      - a web page
      - a screenshot of a phone app
      - a screenshot of a computer program
  text: {aliases: writing, prompts: [printed words, a sign with writing on it]}
  document:
    aliases: [documents, scan, paperwork]
    parents: text
    prompts: [a scanned document, a page of printed text]
  receipt: {aliases: receipts, parents: document}
  handwriting: {parents: text}
  poster: {aliases: posters}
  menu: {aliases: menus, parents: text, prompts: a photo of a restaurant menu}
  ticket: {aliases: tickets}
  business card: {aliases: business cards}
  whiteboard: {aliases: whiteboards}
  map: {aliases: maps, prompts: a map}
  chart: {aliases: [charts, graph], prompts: [a chart, a graph of data]}
  diagram: {aliases: diagrams, prompts: a diagram}
  qr code: {aliases: [qr codes, barcode], prompts: [a qr code, a barcode]}
  logo: {aliases: logos, prompts: a logo}
  meme: {aliases: memes, prompts: a meme with a caption}
  drawing: {aliases: [drawings, sketch], prompts: [a drawing, a pencil sketch]}
  illustration: {aliases: illustrations, prompts: an illustration}
  cartoon: {aliases: [cartoons, comic, anime], prompts: [a cartoon, a comic]}
  painting: {aliases: paintings, prompts: a painting}
  video game: {aliases: video games, prompts: a video game screenshot}
  collage: {aliases: collages, prompts: a collage of several photos}
  pattern: {aliases: [patterns, texture], fitted: true, prompts: [a repeating pattern, a texture]}
  abstract: {fitted: true, prompts: an abstract image}
  black and white:
    aliases: [monochrome, grayscale]
    fitted: true
    prompts: a black and white photo
  sepia: {fitted: true, prompts: a sepia photo}
  old photo:
    aliases: [old photos, vintage]
    prompts: [an old photo, a vintage photo from the 1950s, an antique photograph]
  close-up: {aliases: [closeup, macro], fitted: true, prompts: [a macro photo, an extreme close-up]}
  aerial view: {aliases: aerial, prompts: an aerial photo}
  panorama: {aliases: panoramas, prompts: a panoramic photo}
  silhouette: {aliases: silhouettes}
  long exposure: {aliases: light trails, prompts: a long exposure photo with light trails}
  still life: {prompts: a still life photo}

  # Quality and mood
  blurry:
    aliases: [blurred, blur, out of focus]
    fitted: true
    prompts: [a blurry photo, an out of focus photo]
  motion blur:
    prompts:
      - a photo with motion blur
      - a moving subject blurred by motion
      - a panning shot with speed blur
  bokeh: {prompts: a photo with bokeh}
  overexposed: {fitted: true, prompts: an overexposed washed out photo}
  underexposed: {aliases: dark, fitted: true, prompts: a very dark underexposed photo}
  grainy: {aliases: noisy, fitted: true, prompts: a grainy noisy photo}
  blank: {fitted: true, prompts: [a blank image, a solid color background, random noise]}
  colorful: {aliases: colourful, fitted: true, prompts: a very colorful photo}
  happy: {aliases: joyful, prompts: a photo of happy people}
  sad: {prompts: a photo of a sad person}
  peaceful: {aliases: calm, prompts: a calm peaceful scene}
  gloomy: {aliases: moody, prompts: a dark gloomy scene}
  romantic: {prompts: a romantic scene}
  scary: {aliases: spooky, prompts: a scary spooky photo}
  cute: {prompts: a photo of a cute animal}
  cozy: {aliases: cosy, prompts: a cozy room}
  abandoned: {aliases: derelict, prompts: an abandoned place}
