import pytest

from thence.pipeline.language.standing import standing_sentences


@pytest.mark.parametrize(
    "text",
    [
        "I'm allergic to peanuts.",
        "I don’t eat pork",
        "I can't have gluten.",
        "I prefer aisle seats.",
        "I have a severe shellfish allergy.",
        "My son has asthma.",
        "My wife uses a wheelchair.",
        "We keep kosher.",
        "I usually fly from Porto.",
        "Dairy makes me ill.",
        "Always confirm before paying.",
        "Never book red-eye flights.",
        "From now on, use metric units.",
        "Please call me Sam.",
        "Reply in French, please.",
        "Keep your answers short.",
        "Remember that I'm diabetic.",
        "I'm vegan, so where can I eat?",
    ],
)
def test_a_state_a_habit_or_an_order_for_good_stands(text):
    assert standing_sentences(text)


@pytest.mark.parametrize(
    "text",
    [
        "Find me a Thai restaurant and order satay.",
        "I want to change my flight.",
        "I'd like a window seat.",
        "I need a taxi.",
        "I'm looking for a hotel in Rome.",
        "I went to the gym.",
        "I have booked it.",
        "I have a question.",
        "I have a meeting tomorrow.",
        "I'm busy right now.",
        "I don't know.",
        "I like that.",
        "Call me a taxi.",
        "Do I have any allergies?",
        "Thanks, that works for me!",
        "My flight was late.",
        "The weather is nice.",
    ],
)
def test_a_request_an_event_or_a_reaction_does_not(text):
    assert not standing_sentences(text)


def test_only_the_standing_sentence_of_a_message_is_given():
    assert standing_sentences("Book a table for two. I'm vegan.") == ["I'm vegan."]
