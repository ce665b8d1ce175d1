// Lists of names, such as levels or answers. Each has a key, which stays when it is renamed or moved.

export const newKey = () => Math.random().toString(36).slice(2, 10);
export const byKey = (list, key) => list.find((item) => item.key === key);
export const entry = (text = "") => ({ key: newKey(), text: String(text), nest: "" });
export const filled = (entries) => entries.filter(({ text }) => text.trim());
