export const GraphList = () => null;
