# What MIRFLICKR's labels mean: each of these is a kind of, or needs, the other.
implies:
  - {if: baby, then: people}
  - {if: female, then: people}
  - {if: male, then: people}
  - {if: portrait, then: people}
  - {if: bird, then: animals}
  - {if: dog, then: animals}
  - {if: flower, then: plant_life}
  - {if: tree, then: plant_life}
  - {if: lake, then: water}
  - {if: river, then: water}
  - {if: sea, then: water}
  - {if: clouds, then: sky}
  - {if: car, then: transport}
