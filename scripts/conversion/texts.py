"""Twenty-four batches of text for language models. Those of two texts need padding."""

BATCHES = [
    ["The ferry leaves at seven.", "Translate to German: The library is closed on Mondays."],
    ["Why does bread go stale faster in a refrigerator than on the kitchen table?"],
    ["She tuned the cello, waited for silence, and began the slow movement.", "Good morning!"],
    [
        "Summarize: The council met on Tuesday to discuss the new bridge. After three hours it "
        "agreed to ask for a second estimate, because the first had doubled since the spring.",
        "Water boils at a lower temperature on a mountain.",
    ],
    ["No."],
    ["What is 17 times 23?", "The invoice of 12 March lists 1,450 bolts at $0.08 each."],
    ["for (int i = 0; i < n; i++) { total += a[i] * b[i]; }"],
    ["Der Zug nach Hamburg hat heute zwanzig Minuten Verspätung.", "Où est la gare ?"],
    ["WARNING: DO NOT OPEN THE VALVE WHILE THE PUMP IS RUNNING!!!"],
    ["the the the the the the the the the the the the", "Rain again."],
    [
        "When the keeper of the lighthouse retired, nobody came to replace him. A timer switched "
        "the lamp on at dusk, a boat brought an engineer twice a year, and the gulls took over "
        "the garden in which he had grown potatoes, leeks and one stubborn rose."
    ],
    ["Is this review positive or negative? The soup was cold and the waiter was rude.", "Yes"],
    ["Mitochondria turn the energy in sugar into a form that the cell can use."],
    ["Preheat the oven to 180 degrees, then fold the egg whites into the batter.", "Stir well."],
    ["lol ok, see u at 8 then :) dont forget the tickets"],
    ["The tenant shall give the landlord thirty days' notice in writing.", "Who signed it?"],
    ['{"name": "sensor-4", "readings": [20.5, 21.0, 19.75], "ok": true}'],
    ["Translate to French: My brother repairs old bicycles in his garage.", "Thank you."],
    ["Shares fell by 3.2% on Friday after the company cut its forecast for the year."],
    [
        "Answer the question. Anna has five apples and gives two to Ben, who already has four. "
        "How many apples does Ben have now?",
        "Name a planet with rings.",
    ],
    ["   ... --- ... ???"],
    ["The goalkeeper saved two penalties in the final.", "Snow lay on the roofs until April."],
    ["Take one tablet twice a day with food, and stop if a rash appears."],
    ["Once upon a time", "In 1969, two astronauts walked on the Moon while a third circled it."],
]
