export const EXAMPLES = {
  Biography:
    "Marie Curie was born in Warsaw on 7 November 1867. She studied at the University of Paris, and in 1895 she " +
    "married Pierre Curie. She received the Nobel Prize in Chemistry in 1911.\n\n" +
    "Their daughter, Irène Joliot-Curie, was born in Paris. Marie Curie died in Passy on 4 July 1934.",
  Business:
    "Quillon Mills, a textile maker based in Leeds, was founded by Ada Brenner in 1999. It is a subsidiary of " +
    "Halden Group, which has its headquarters in Oslo.\n\n" +
    "Tomas Lindqvist, who was born in Gothenburg, became chief executive of Quillon Mills in May 2021. " +
    "Marsh & Voss advises the company.",
  Books:
    "Frankenstein is a novel by Mary Shelley, published in 1818. Shelley was born in London, the daughter of " +
    "William Godwin and Mary Wollstonecraft. She married Percy Bysshe Shelley in 1816.",
};
